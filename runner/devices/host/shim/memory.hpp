// Atomics, fences and cache hints. Only one thread runs at a time, so plain accesses do.
#pragma once

#define ISOKERN_HOST_ATOMIC(name, updated)                    \
  template <typename T>                                       \
  T name(T* address, std::type_identity_t<T> value) {         \
    const T old = *address;                                   \
    *address = updated;                                       \
    return old;                                               \
  }                                                           \
  template <typename T>                                       \
  T name##_block(T* address, std::type_identity_t<T> value) { \
    return name(address, value);                              \
  }

ISOKERN_HOST_ATOMIC(atomicAdd, old + value)
ISOKERN_HOST_ATOMIC(atomicSub, old - value)
ISOKERN_HOST_ATOMIC(atomicExch, value)
ISOKERN_HOST_ATOMIC(atomicMin, value < old ? value : old)
ISOKERN_HOST_ATOMIC(atomicMax, value > old ? value : old)
ISOKERN_HOST_ATOMIC(atomicAnd, (old & value))
ISOKERN_HOST_ATOMIC(atomicOr, old | value)
ISOKERN_HOST_ATOMIC(atomicXor, old ^ value)
ISOKERN_HOST_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ISOKERN_HOST_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <typename T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  // A thread that fails may be spinning on a lock that another fiber holds.
  if (*address != expected) isokern_host::runtime->yield();
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

#define ISOKERN_HOST_LOAD(name) \
  template <typename T>         \
  T name(const T* address) {    \
    return *address;            \
  }
#define ISOKERN_HOST_STORE(name)                         \
  template <typename T>                                  \
  void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                    \
  }

ISOKERN_HOST_LOAD(__ldg)
ISOKERN_HOST_LOAD(__ldca)
ISOKERN_HOST_LOAD(__ldcg)
ISOKERN_HOST_LOAD(__ldcs)
ISOKERN_HOST_LOAD(__ldcv)
ISOKERN_HOST_LOAD(__ldlu)
ISOKERN_HOST_STORE(__stcg)
ISOKERN_HOST_STORE(__stcs)
ISOKERN_HOST_STORE(__stwb)
ISOKERN_HOST_STORE(__stwt)

[[noreturn]] inline void __trap() {
  std::fputs("error: the kernel called __trap()\n", stderr);
  std::abort();
}

/// Nanoseconds, as on a GPU that runs at 1 GHz.
inline long long clock64() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}
