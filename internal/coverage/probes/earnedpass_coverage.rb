# frozen_string_literal: true

# Loaded into every Ruby process. It traces the targets alone, and leaves the Coverage module to the project.
# Each event is appended to a log at once, so a fork or an `exit!` loses nothing. Its fields are split by tabs:
#
#   code TARGET LINES METHODS   the file was loaded, with code and methods on these lines
#   line TARGET LINE FILE TITLE a line ran, in this test if any
#   call TARGET LINE FILE TITLE the method defined on the line was called
#   doubt                       a line may be missed
module EarnedpassCoverage
  ROOT, *TARGETS = File.binread("#{__dir__}/targets").split("\0")
  # Code that may start a Ruby which is not followed.
  ESCAPE = /unsetenv_others|RUBYOPT|RUBYLIB|\benv\W+-i\b|ENV\.(clear|replace)|disable[-=](rubyopt|all)|Ractor/n
  # The file in which each runner has the `run` of one test, and how to name that test.
  RUNNERS = {
    "/rspec/core/example.rb" => ->(test) { [test.metadata[:rerun_file_path], test.metadata[:description]] },
    "/minitest/test.rb" => ->(test) { [test.class.instance_method(test.name).source_location[0], test.name] }
  }.freeze
  # The test in progress, and the events that it has had.
  Test = Struct.new(:origin, :seen)

  @any_test = Test.new("\t", {})
  @traces = []
  # Tests may replace File's methods, and close or count open files.
  @open, @read, @real = IO.method(:sysopen), IO.method(:binread), File.method(:realpath)

  class << self
    # @param code [RubyVM::InstructionSequence]
    # @param text [String, nil] its source, if it was given to eval
    # @return [void]
    def compiled(code, text)
      file = real_path(code.absolute_path || code.path)
      number = TARGETS.index(file)
      runner = RUNNERS.find { |ending, _| file.end_with?(ending) }
      follow_tests(code, runner[1]) if runner && !text
      follow(code, number) if number && (!text || text.b == @read.call(file))
      log("doubt") if !text && !number && copy?(file) || !text && escapes?(file)
    rescue StandardError
      log("doubt")
    end

    private

    def real_path(name)
      @real.call(name).b
    rescue SystemCallError
      name.b
    end

    def copy?(file)
      TARGETS.any? { |target| file.end_with?("/#{target.split("/").last(2).join("/")}") }
    end

    def escapes?(file)
      file.start_with?("#{ROOT}/") && !file.include?("/gems/") && ESCAPE.match?(@read.call(file))
    end

    def log(*fields)
      io = IO.new(@open.call("#{__dir__}/log", File::WRONLY | File::APPEND | File::CREAT, 0o666))
      io.syswrite("#{fields.join("\t")}\n")
      io.close
    rescue StandardError
      nil
    end

    def parts(code, found = [])
      found << code
      code.each_child { |child| parts(child, found) }
      found
    end

    def follow(code, number)
      points = parts(code).flat_map(&:trace_points)
      lines = %i[line call].to_h { |kind| [kind, points.select { |_, event| event == kind }.map(&:first).uniq] }
      log("code", number, *lines.values.map { |numbers| numbers.join(" ") })
      lines.each_with_index do |(kind, numbers), i|
        trace(code, kind, &recorder(kind, number, (number * 2 + i) << 24)) if numbers.any?
      end
    end

    def recorder(kind, number, offset)
      any_test = @any_test
      proc do |event|
        test = Thread.current[:earnedpass_test] || any_test
        key = offset + event.lineno
        next if test.seen[key]

        test.seen[key] = true
        log(kind, number, event.lineno, test.origin)
      end
    end

    def follow_tests(code, name_of)
      parts(code).select { |part| part.label == "run" }.each do |run|
        outer = {}.compare_by_identity # a test may run another
        trace(run, :call, :return) do |event|
          if event.event == :return
            Thread.current[:earnedpass_test] = nil if outer.delete(event.self)
          elsif !Thread.current[:earnedpass_test]
            Thread.current[:earnedpass_test] = outer[event.self] = Test.new(origin(name_of, event.self), {})
          end
        end
      end
    end

    def origin(name_of, test)
      file, title = name_of.call(test)
      title = title.to_s.b.sub(/\Atest_\d{4}_/n, "")
      "#{real_path(file).delete_prefix("#{ROOT}/")}\t#{title.match?(/[\t\n>]/n) ? "" : title}"
    rescue StandardError
      "\t"
    end

    def trace(code, *events, &block)
      @traces << TracePoint.new(*events, &block)
      @traces.last.enable(target: code)
    end
  end

  if RUBY_ENGINE == "ruby" && (RUBY_VERSION.split(".").map(&:to_i) <=> [2, 7]) >= 0
    @traces << TracePoint.trace(:script_compiled) { |event| compiled(event.instruction_sequence, event.eval_script) }
  end
end
