#pragma once

#include "base/errors.h"

namespace fg {

/// An input with nothing in it, which a sum of several can do without.
class EmptyProfile : public Error {
 public:
  using Error::Error;
};

}  // namespace fg
