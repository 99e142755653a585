add_component(op model config session legacy)
target_link_libraries(op PUBLIC util_core)
