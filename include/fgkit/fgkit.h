// The whole library: read a profile, filter it, ask about it, render it, or compare two.
#pragma once

#include "fgkit/filter.h"
#include "fgkit/parser.h"
#include "fgkit/query.h"
#include "fgkit/read.h"
#include "fgkit/render.h"
