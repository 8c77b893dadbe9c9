#include <stdio.h>
#define LIMIT 10
#define QUIET(a) \
    (QUIET + 1 > 2)
// QUIET a comment: a >= b && true
int grade(const char * name, size_t *n, struct entry * e) {
    int total = *n * 2;
    if (total >= LIMIT && !e->done) {
        printf("QUIET 1 + 2 %c\n", '"');
        total = total % 010;
    }
    return (int)(char *)name - 1u;
}
