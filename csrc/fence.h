/* Lets AddressSanitizer see an overrun from one piece of a workspace into the next. */
#include <stddef.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { SD_FENCE = 64 };

static inline void sd_fence_off(char *piece, size_t n_bytes)
{
    __asan_unpoison_memory_region(piece, n_bytes);
    __asan_poison_memory_region(piece + n_bytes, SD_FENCE);
}
#else
enum { SD_FENCE = 0 };
#define sd_fence_off(piece, n_bytes) ((void)0)
#endif
