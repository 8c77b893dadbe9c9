import java.util.List;
import java.util.function.BiFunction;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Puts a call of EarnedpassAgent.ran at the start of each line of a class.
 * It returns the new class and the log's lines for it, or null if the class's source is no target.
 */
public final class EarnedpassRewriter implements BiFunction<byte[], List<String>, Object[]> {
    /** The newest that this copy of ASM knows. */
    private static final int API = newestApi();

    private static int newestApi() {
        for (int version = 9; ; version--) {
            try {
                return Opcodes.class.getField("ASM" + version).getInt(null);
            } catch (ReflectiveOperationException older) {
                // Try the one before.
            }
        }
    }

    @Override
    public Object[] apply(byte[] bytes, List<String> targets) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        String folder = reader.getClassName().substring(0, reader.getClassName().lastIndexOf('/') + 1);
        StringBuilder log = new StringBuilder();
        reader.accept(new ClassVisitor(API, writer) {
            private int target = -1;

            @Override
            public void visitSource(String source, String debug) {
                target = targets.indexOf(folder + source);
                super.visitSource(source, debug);
            }

            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, generic, thrown);
                boolean isBridge = (access & Opcodes.ACC_BRIDGE) != 0;
                return target < 0 || isBridge ? next : new Lines(next, target, log);
            }
        }, 0);
        return log.length() == 0 ? null : new Object[] {writer.toByteArray(), log.toString()};
    }

    /** Holds each call back until its line's first instruction, since a stack frame may stand between the two. */
    private static final class Lines extends MethodVisitor {
        private final int target;
        private final StringBuilder log;
        private int waiting;

        Lines(MethodVisitor next, int target, StringBuilder log) {
            super(API, next);
            this.target = target;
            this.log = log;
        }

        private MethodVisitor afterCall() {
            if (waiting > 0) {
                mv.visitLdcInsn(target << 16 | waiting);
                mv.visitMethodInsn(Opcodes.INVOKESTATIC, "EarnedpassAgent", "ran", "(I)V", false);
                log.append("has ").append(target).append(' ').append(waiting).append('\n');
                waiting = 0;
            }
            return mv;
        }

        @Override
        public void visitLineNumber(int line, Label start) {
            waiting = line;
            mv.visitLineNumber(line, start);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            mv.visitMaxs(stack + 1, locals);
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            // Frames name a new object by the place of its instruction, so the call goes after that one.
            (opcode == Opcodes.NEW ? mv : afterCall()).visitTypeInsn(opcode, type);
        }

        @Override
        public void visitInsn(int opcode) {
            afterCall().visitInsn(opcode);
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            afterCall().visitIntInsn(opcode, operand);
        }

        @Override
        public void visitVarInsn(int opcode, int variable) {
            afterCall().visitVarInsn(opcode, variable);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String type) {
            afterCall().visitFieldInsn(opcode, owner, name, type);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            afterCall().visitMethodInsn(opcode, owner, name, type, isInterface);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... arguments) {
            afterCall().visitInvokeDynamicInsn(name, type, bootstrap, arguments);
        }

        @Override
        public void visitJumpInsn(int opcode, Label label) {
            afterCall().visitJumpInsn(opcode, label);
        }

        @Override
        public void visitLdcInsn(Object value) {
            afterCall().visitLdcInsn(value);
        }

        @Override
        public void visitIincInsn(int variable, int increment) {
            afterCall().visitIincInsn(variable, increment);
        }

        @Override
        public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
            afterCall().visitTableSwitchInsn(min, max, otherwise, labels);
        }

        @Override
        public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
            afterCall().visitLookupSwitchInsn(otherwise, keys, labels);
        }

        @Override
        public void visitMultiANewArrayInsn(String type, int dimensions) {
            afterCall().visitMultiANewArrayInsn(type, dimensions);
        }
    }
}
