# frozen_string_literal: true

module Earnedpass
  # The hook of rspec. Its own JSON report names an example by its position, which shifts when one is added.
  module RSpecHook
    PARTS = {
      "RSpec::Core::Runner" => ->(runner) { runner.prepend(Runner) },
      "RSpec::Core::Reporter" => ->(reporter) { reporter.prepend(Reporter) }
    }.freeze
    STATUSES = {passed: "passed", failed: "failed", pending: "skipped"}.freeze

    class << self
      attr_accessor :run, :runner, :reporter

      # An example with no title is named by its line of source: rspec makes one from the matcher, and only if it runs.
      # @param example [RSpec::Core::Example]
      # @return [String]
      def name_of(example)
        about = example.metadata
        title = about[:description].to_s
        title = lines_of(about[:absolute_file_path])[about[:line_number] - 1].to_s.strip if title.empty?
        titles = example.example_group.parent_groups.reverse.map(&:description) << title
        titles.map { |one| one.b }.reject(&:empty?).join(" > ").gsub(/:0x\h{8,}/, "") # an object's address
      end

      # @param example [RSpec::Core::Example]
      # @param name [String]
      # @return [Hash]
      def event(example, name)
        result, file = example.execution_result, example.metadata[:rerun_file_path]
        # A shared example is placed where its file includes it.
        place = [example, *example.example_group.parent_groups].find { |one| one.metadata[:file_path] == file }
        test = {
          event: "test", group: File.expand_path(file), name: name, line: place && place.metadata[:line_number],
          status: STATUSES[result.status], message: result.pending_message,
          retried: example.metadata[:retry_attempts].to_i > 0
        }
        return test unless result.status == :failed

        is_check = result.exception.class.to_s.match?(/\ARSpec::(Expectations|Mocks)::|Assertion/)
        test.merge(Earnedpass.describe(result.exception), assertion: is_check)
      end

      private

      def lines_of(file)
        (@lines ||= {})[file] ||= File.file?(file) ? File.binread(file).lines : []
      end
    end

    # Wraps the first run of the process.
    module Runner
      def run(*)
        return super if Run.begun?

        run = RSpecHook.run = Run.new("rspec")
        RSpecHook.runner, @earnedpass_names = self, {}
        begin
          status = super
        ensure
          ended = @earnedpass_names.select { |example, _| example.execution_result.status }
          ended.each { |example, name| run.add(RSpecHook.event(example, name)) }
          incomplete = "rspec stopped before its last example" if !status || ended.size < @earnedpass_names.size
          incomplete = "rspec was told to make a dry run" if @configuration.dry_run?
          run.finish(status == 0, incomplete)
        end
        0 # so that the steps after a failure run too
      end

      # A file that does not load must not keep the other files' examples from running.
      def setup(*)
        super.tap { @world.wants_to_quit = false if equal?(RSpecHook.runner) }
      end

      def run_specs(*)
        return super unless equal?(RSpecHook.runner)

        RSpecHook.reporter = @configuration.reporter
        @configuration.force(fail_fast: false)
        @world.example_groups.flat_map(&:descendants).each do |group|
          group.filtered_examples.select! do |example|
            name = RSpecHook.name_of(example)
            @earnedpass_names[example] = name if RSpecHook.run.selects?(name)
          end
        end
        super
      end
    end

    # Takes the errors that belong to no example.
    module Reporter
      def notify_non_example_exception(error, context)
        is_ours = RSpecHook.reporter.nil? || equal?(RSpecHook.reporter)
        file = context[/while loading (\S+_spec\.rb)/, 1]
        RSpecHook.run&.fault(error, file && File.expand_path(file)) if is_ours
        super
      end
    end
  end
end
