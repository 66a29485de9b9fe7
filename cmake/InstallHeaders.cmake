# Runs at install time, with `source`, `stage` and `destination` set. Installed headers include each
# other by relative paths, so that any include directory works and no header of the user's is taken
# for one of ours.

# The public API is include/fgkit, and these are what it builds on. Later releases keep both
# working. All other headers may change.
set(supporting_headers
    base/byte_source.h base/checked.h base/errors.h base/escape.h base/input.h base/limits.h
    base/line_reader.h base/output.h base/pattern.h base/text.h
    model/activity.h model/builder.h model/diagnostics.h model/edges.h model/edges_builder.h
    model/ids.h model/metrics.h model/names.h model/profile.h model/stack_tree.h model/units.h
    analysis/call_graph.h analysis/labels.h analysis/view.h
    emitters/color_scheme.h emitters/emit_options.h emitters/top_options.h
    emitters/dot/dot_options.h emitters/flame/flame_options.h emitters/listing/listing_options.h)

# Each path that was released and has moved, and where it forwards to.
set(moved_headers
    cli/convert/command.h=fgkit/command.h
    emitters/emitter.h=fgkit/emitter.h emitters/table.h=fgkit/emitter.h
    model/call_graph.h=analysis/call_graph.h model/labels.h=analysis/labels.h
    model/transform.h=fgkit/filter.h model/view.h=analysis/view.h
    parsers/parser.h=fgkit/parser.h parsers/read.h=fgkit/read.h parsers/table.h=fgkit/parser.h)

function(stage_header path text)
  string(REGEX MATCHALL "/" slashes ${path})
  list(LENGTH slashes depth)
  string(REPEAT "../" ${depth} up)
  string(REGEX REPLACE "#include \"(fgkit/)?" "#include \"${up}" text "${text}")
  file(WRITE ${stage}/${path} "${text}")
endfunction()

file(REMOVE_RECURSE ${stage})
file(GLOB api RELATIVE ${source}/include/fgkit ${source}/include/fgkit/*.h)
foreach(header ${api})
  file(READ ${source}/include/fgkit/${header} text)
  stage_header(${header} "${text}")
endforeach()
foreach(header ${supporting_headers})
  file(READ ${source}/${header} text)
  stage_header(${header} "${text}")
endforeach()
foreach(move ${moved_headers})
  string(REGEX MATCH "(.*)=(.*)" move ${move})
  stage_header(${CMAKE_MATCH_1} "#pragma once\n\n#include \"${CMAKE_MATCH_2}\"\n")
endforeach()

if(NOT IS_ABSOLUTE ${destination})
  set(destination ${CMAKE_INSTALL_PREFIX}/${destination})
endif()
file(INSTALL ${stage}/ DESTINATION ${destination})
