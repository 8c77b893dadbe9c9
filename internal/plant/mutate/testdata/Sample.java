import java.util.*;
// QUIET a comment: a >= b && true
class Sample {
    enum Kind { A(one), B(two); }
    static int grade(Map<String, List<? extends Number>> scores, long limit) throws Exception {
        String text = """
            QUIET " 1 + 2
            """;
        if (scores.size() >= 50L || !text.contains("QUIET a < b" + '"')) {
            this.count++;
            return scores.size() - offset;
        }
        throw new Exception(text);
    }
    List<String> names() { return all; }
}
