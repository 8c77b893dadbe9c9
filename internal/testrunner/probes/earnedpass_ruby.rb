# frozen_string_literal: true

# Loaded into every Ruby process of a suite's command. It hooks rspec and minitest when they load.
# It requires no gem before the tests end, since Bundler has yet to choose their versions.
module Earnedpass
  WORK = File.expand_path("..", __dir__)

  # One start of a runner. docs/architecture.md says what it leaves behind.
  class Run
    # @return [Boolean] whether this process is a runner, or was started by one
    def self.begun?
      ENV.key?("EARNEDPASS_IN_RUNNER")
    end

    # @param runner [String]
    def initialize(runner)
      @folder = make_folder
      @events = []
      @pid = Process.pid
      @mode, *names = File.binread("#{WORK}/#{runner}.selection").split("\0")
      @names = names.to_h { |name| [name, true] }
      File.write("#{@folder}/start", "#{runner}\n#{Dir.pwd}\n")
      File.write("#{@folder}/selected", "") if @names.any?
      ENV["EARNEDPASS_IN_RUNNER"] = "1"
    end

    # @param name [String]
    # @return [Boolean]
    def selects?(name)
      @names.empty? || @names.key?(text(name).b) != (@mode == "except")
    end

    # @param event [Hash] as testreport.Events has it
    def add(event)
      @events << event.transform_values { |value| value.is_a?(String) ? text(value) : value }
    end

    # @param error [Exception]
    # @param file [String, nil] the test file that it kept from loading
    def fault(error, file = nil)
      add(event: "fault", group: file, **Earnedpass.describe(error))
    end

    # @param passed [Boolean]
    # @param incomplete [String, nil] why tests may be missing
    def finish(passed, incomplete = nil)
      return unless Process.pid == @pid # a test's fork has ended

      require "json"
      lines = [*@events, {event: "end", incomplete: incomplete}].map { |event| JSON.generate(event) }
      File.binwrite("#{@folder}/report", lines.join("\n"))
      File.write("#{@folder}/exit", passed ? "0" : "1")
    end

    private

    def text(string)
      string.dup.force_encoding("UTF-8").scrub
    end

    def make_folder(number = 1)
      "#{WORK}/runs/#{number}".tap { |folder| Dir.mkdir(folder) }
    rescue Errno::EEXIST
      make_folder(number + 1)
    end
  end

  # @param error [Exception]
  # @return [Hash] its message on one line, and its detail
  def self.describe(error)
    message = error.message.dup.force_encoding("UTF-8").scrub.strip
    frames = Array(error.backtrace).reject { |frame| frame.include?(__dir__) || frame.b.match?(%r{/gems/|<internal:}) }
    kind = error.class.to_s.match?(/\A(Minitest::Assertion|RSpec::)/) ? "" : "#{error.class}: "
    {message: kind + message.gsub(/\s+/, " "), detail: [kind + message, *frames].map(&:b).join("\n")}
  end

  # @param name [String] of a hook
  # @return [Boolean] whether it is that of a linter which the suite leaves out
  def self.left_out?(name)
    File.zero?("#{WORK}/packages/#{name}")
  end
end

unless Earnedpass::Run.begun?
  exit if File.basename($PROGRAM_NAME) == "bundle" && ARGV[0] == "exec" && Earnedpass.left_out?(ARGV[1])
  require_relative "earnedpass_minitest"
  require_relative "earnedpass_rspec"

  hooks = Earnedpass::MinitestHook::PARTS.merge(Earnedpass::RSpecHook::PARTS)
  name_of = Module.instance_method(:name) # a class may have a `name` of its own
  watcher = TracePoint.new(:class) do |opened|
    next watcher.disable if Earnedpass::Run.begun?

    hooks.delete(name_of.bind(opened.self).call)&.call(opened.self)
  end
  watcher.enable
end
