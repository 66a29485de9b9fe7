// The whole library: read a profile, filter it, ask about it, render it, or compare two.
#pragma once

#include "base/escape.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "fgkit/command.h"
#include "fgkit/diff.h"
#include "fgkit/filter.h"
#include "fgkit/parser.h"
#include "fgkit/query.h"
#include "fgkit/read.h"
#include "fgkit/render.h"
#include "model/edges_builder.h"
