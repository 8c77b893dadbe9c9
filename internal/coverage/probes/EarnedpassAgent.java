import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Logs the lines that a JVM runs of the sources in the file targets. Each is written as it first runs,
 * so a JVM that crashes loses nothing. The log's lines are "has TARGET LINE", "ran TARGET LINE" and "doubt".
 */
public final class EarnedpassAgent implements ClassFileTransformer {
    private static final int MAX_LINES = 1 << 16;

    private static FileOutputStream log;
    private static boolean[][] seen;

    private final List<String> targets;
    private final BiFunction<byte[], List<String>, Object[]> rewriter;

    private EarnedpassAgent(List<String> targets, BiFunction<byte[], List<String>, Object[]> rewriter) {
        this.targets = targets;
        this.rewriter = rewriter;
    }

    @SuppressWarnings("unchecked")
    public static void premain(String folder, Instrumentation instrumentation) throws Exception {
        List<String> targets = Files.readAllLines(new File(folder, "targets").toPath(), StandardCharsets.UTF_8);
        seen = new boolean[targets.size()][MAX_LINES];
        log = new FileOutputStream(File.createTempFile("jvm", ".log", new File(folder)));
        // A loader of its own keeps ASM off the project's class path.
        URL[] path = {new File(folder, "classes").toURI().toURL(), new File(folder, "asm.jar").toURI().toURL()};
        Object rewriter = new URLClassLoader(path, null).loadClass("EarnedpassRewriter").getConstructor().newInstance();
        // An agent that can retransform comes after those that cannot, so JaCoCo sees each class unchanged.
        instrumentation.addTransformer(
            new EarnedpassAgent(targets, (BiFunction<byte[], List<String>, Object[]>) rewriter), true);
    }

    /** Is called at the start of each line, with the target's number above the line's. */
    public static void ran(int place) {
        int target = place / MAX_LINES;
        int line = place % MAX_LINES;
        if (!seen[target][line]) {
            seen[target][line] = true;
            write("ran " + target + " " + line + "\n");
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (Arrays.asList("java/lang/ProcessImpl", "java/lang/UNIXProcess").contains(name)) {
            write("doubt\n"); // the tests start a process, which may be a JVM
        }
        if (loader == null || name == null || !isInPackageOfTarget(name)) {
            return null;
        }
        try {
            Object[] rewritten = rewriter.apply(bytes, targets);
            if (rewritten == null) {
                return null;
            }
            if (Class.forName(EarnedpassAgent.class.getName(), false, loader) == EarnedpassAgent.class) {
                write((String) rewritten[1]);
                return (byte[]) rewritten[0];
            }
        } catch (ClassNotFoundException | RuntimeException | LinkageError ignored) {
            // The class cannot reach the agent, or is too new for this ASM.
        }
        write("doubt\n");
        return null;
    }

    private boolean isInPackageOfTarget(String name) {
        int length = name.lastIndexOf('/') + 1;
        for (String target : targets) {
            if (target.lastIndexOf('/') + 1 == length && target.regionMatches(0, name, 0, length)) {
                return true;
            }
        }
        return false;
    }

    private static synchronized void write(String text) {
        try {
            log.write(text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException ignored) {
            // Coverage never fails a test.
        }
    }
}
