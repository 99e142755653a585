#include "daemon/control/control_command.h"

namespace op {

std::string_view flag_of(control_action action)
{
    static const std::map<control_action, std::string_view> flags = {
        {control_action::none, ""},
        {control_action::start, "--start"},
        {control_action::start_daemon, "--start-daemon"},
        {control_action::dump, "--dump"},
        {control_action::stop, "--stop"},
        {control_action::shutdown, "--shutdown"},
        {control_action::deinit, "--deinit"},
        {control_action::reset, "--reset"},
        {control_action::save, "--save"},
        {control_action::snapshot, "--snapshot"},
        {control_action::init, "--init"},
        {control_action::check, "--check"},
        {control_action::list_events, "--list-events"},
    };
    return flags.at(action);
}

bool control_command::configures() const
{
    if (has_action())
        return starts();
    const bool sets_session_dir = session_dir && !show_status;
    return sets_session_dir || !changes.empty();
}

} // namespace op
