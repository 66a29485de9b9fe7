// Pins the fields of an aggregate, and leaves room for more at its end.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <vector>

#include "check.h"

namespace released {

/// Values that cannot be compared count as the same; their types pin their places.
template <typename T>
bool Same(const T& a, const T& b) {
  if constexpr (std::equality_comparable<T>) return a == b;
  return true;
}

template <typename T>
bool Same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const T& x, const T& y) { return Same(x, y); });
}

}  // namespace released

// Applies `macro` to each parenthesised list, of which there may be 50.
#define FOR_EACH(macro, ...) RESCAN(RESCAN(FOR_EACH_STEP(macro, __VA_ARGS__)))
#define FOR_EACH_STEP(macro, first, ...) \
  macro first __VA_OPT__(FOR_EACH_AGAIN NO_ARGUMENTS(macro, __VA_ARGS__))
#define FOR_EACH_AGAIN() FOR_EACH_STEP
#define NO_ARGUMENTS ()
#define RESCAN(...) RESCAN4(RESCAN4(RESCAN4(RESCAN4(RESCAN4(RESCAN4(__VA_ARGS__))))))
#define RESCAN4(...) RESCAN1(RESCAN1(RESCAN1(RESCAN1(__VA_ARGS__))))
#define RESCAN1(...) __VA_ARGS__

#define FIELD_BY_NAME(name, Type, ...) .name = __VA_ARGS__,
#define FIELD_BY_PLACE(name, Type, ...) __VA_ARGS__,
#define FIELD_CHECK(name, Type, ...)                                    \
  {                                                                     \
    static_assert(std::is_same_v<decltype(by_name.name), Type>, #name); \
    const std::type_identity_t<Type> expected = __VA_ARGS__;            \
    CHECK(released::Same(by_name.name, expected));                      \
    CHECK(released::Same(by_place.name, expected));                     \
  }

/// CHECK_FIELDS(Struct, (name, Type, value)...) initialises a Struct with designators and by
/// position, and reads each field back. Give values other than the defaults, so that a field put
/// in the middle shows.
#define CHECK_FIELDS(Struct, ...)                                 \
  do {                                                            \
    const Struct by_name{FOR_EACH(FIELD_BY_NAME, __VA_ARGS__)};   \
    const Struct by_place{FOR_EACH(FIELD_BY_PLACE, __VA_ARGS__)}; \
    FOR_EACH(FIELD_CHECK, __VA_ARGS__)                            \
  } while (false)
