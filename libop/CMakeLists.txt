add_component(op . session legacy)
target_link_libraries(op PUBLIC util_core)
