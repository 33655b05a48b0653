// clang keeps a large function as a call, and the arrays that it is handed then lie in local memory. That can
// make a kernel twenty times slower. NVIDIA's compilers inline such functions unasked.
#pragma once

/// Inlines a function into its callers, and what it calls, lambdas too, into it.
#ifdef __clang__
#define ISOKERN_INLINE __attribute__((always_inline, flatten))
#else
#define ISOKERN_INLINE
#endif
