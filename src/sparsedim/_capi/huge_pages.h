/* As NumPy does for its large arrays: a Gram matrix on small pages misses the TLB at every row. */
#include <stdint.h>
#include <sys/mman.h>

static inline void sd_prefer_huge_pages(void *memory, size_t n_bytes)
{
#ifdef MADV_HUGEPAGE
    if (n_bytes >= 1 << 22)
        madvise((void *)(((uintptr_t)memory + 4095) & ~(uintptr_t)4095), n_bytes - 4096, MADV_HUGEPAGE);
#endif
}
