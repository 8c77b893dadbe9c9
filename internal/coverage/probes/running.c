/* Linked into each measured program. A process writes its counts only if it exits normally,
 * so it keeps a file in running/ until then. FOLDER is set by the compiler's command line. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATTERN FOLDER "/running/XXXXXX"

#ifndef __APPLE__
extern void __llvm_profile_set_filename(const char *name) __attribute__((weak));
#endif

static char marker[sizeof PATTERN];

static void mark(void) {
    int saved = errno;
    close(mkstemp(strcpy(marker, PATTERN)));
    errno = saved;
}

__attribute__((constructor(101))) static void start(void) {
#ifndef __APPLE__
    /* This holds also in a child whose environment was cleared. */
    if (__llvm_profile_set_filename) {
        __llvm_profile_set_filename(FOLDER "/%4m.profraw");
    }
#endif
    mark();
    pthread_atfork(NULL, NULL, mark);
}

__attribute__((destructor(101))) static void end(void) { unlink(marker); }
