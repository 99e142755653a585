need_library(PROTOZERO protozero/pbf_writer.hpp libprotozero-dev)

add_component(op model config session legacy)
target_link_libraries(op PUBLIC util_core)
