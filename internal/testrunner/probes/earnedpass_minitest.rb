# frozen_string_literal: true

module Earnedpass
  # The hook of minitest. It is no plugin, since minitest 6 loads none by itself and a plugin may replace reporters.
  module MinitestHook
    PARTS = {
      "Minitest" => ->(minitest) { minitest.singleton_class.prepend(Main) },
      "Minitest::Test" => ->(test) { test.singleton_class.prepend(Selection) },
      "Minitest::CompositeReporter" => ->(reporter) { reporter.prepend(Reporter) }
    }.freeze

    class << self
      attr_accessor :run, :reporter, :begun, :results

      # @param owner [String] a test's class
      # @param method [String]
      # @return [String] its name, without the position that a spec's method has in it
      def name_of(owner, method)
        "#{owner} > #{method.to_s.sub(/\Atest_\d{4}_/, "")}"
      end

      # @param result [Minitest::Result]
      # @return [Hash]
      def event(result)
        file, line = result.source_location
        test = {event: "test", group: File.expand_path(file), name: name_of(result.klass, result.name), line: line}
        failure = result.failures.find { |one| !one.is_a?(::Minitest::Skip) }
        return test.merge(status: result.skipped? ? "skipped" : "passed") unless failure

        crashed = failure.is_a?(::Minitest::UnexpectedError)
        test.merge(Earnedpass.describe(crashed ? failure.error : failure), status: "failed", assertion: !crashed)
      end

      # Reports a process that loaded tests, or failed to, and ends without having run them.
      # @param error [Exception, nil]
      def never_ran(error)
        return if Run.begun? || defined?(::Test::Unit::TestCase) || defined?(::RSpec::Core)

        crashed = error && !(error.is_a?(SystemExit) && error.success?)
        loads_tests = File.basename($PROGRAM_NAME).match?(/\A(rake_test_loader|test_.*|.*_test)\.rb\z/)
        classes = defined?(::Minitest::Test) ? ::Minitest::Runnable.runnables : []
        has_tests = classes.any? { |c| c.methods_matching(/^test_/).any? }
        return unless has_tests || crashed && loads_tests

        run = Run.new("minitest")
        run.fault(error) if crashed
        run.finish(!crashed, crashed ? nil : "minitest did not start, as when nothing requires minitest/autorun")
      end
    end

    # Wraps Minitest.run.
    module Main
      def run(args = [])
        return super if Run.begun?

        hook = MinitestHook
        hook.run, hook.begun, hook.results = Run.new("minitest"), 0, []
        begin
          passed = super(args - %w[--fail-fast -f])
          ended = hook.begun <= hook.results.size # minitest swallows an Interrupt
        ensure
          # Tests run in random order, and two of one name are told apart by their order in the report.
          hook.results.sort_by { |result| [result.klass.to_s, result.name] }.each { |r| hook.run.add(hook.event(r)) }
          hook.run.finish(passed, ended ? nil : "minitest stopped before its last test")
        end
        true # so that the steps after a failure run too
      end
    end

    # Leaves out the tests that are not selected.
    module Selection
      def runnable_methods
        run = MinitestHook.run
        run ? super.select { |method| run.selects?(MinitestHook.name_of(name, method)) } : super
      end
    end

    # Listens to the first reporter that starts. A test may make others.
    module Reporter
      def start
        MinitestHook.reporter ||= self if MinitestHook.run
        super
      end

      def prerecord(*)
        MinitestHook.begun += 1 if equal?(MinitestHook.reporter)
        super
      end

      def record(result)
        MinitestHook.results << result if equal?(MinitestHook.reporter)
        super
      end
    end
  end
end

# Handlers run last to first, so this one follows minitest's own.
loading_process = Process.pid
at_exit { Earnedpass::MinitestHook.never_ran($!) if Process.pid == loading_process }
