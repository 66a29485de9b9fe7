fg_library(viewer)
target_link_libraries(fg_viewer PUBLIC fg_emitters PRIVATE re2::re2)
