from os import *
# QUIET a comment: a >= b and True
def grade(score, *rest, strict=False, **more) -> int:
    """QUIET 1 + 2
    QUIET return x < 3"""
    total = 1.5e-3
    if score >= 50 and not strict or score is not None:
        total += score // 2
        log(f"QUIET {more['a + 1']:#>10} {{ < 3", r'QUIET \' 1 < 2',
            "QUIET %d" % score)
    elif score: return True
    rest[0] = "QUIET" + score
    return (total
            * 2)
if __name__ == "__main__":
    raise SystemExit(grade(0x10))
