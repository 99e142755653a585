#include "daemon/import/dates.h"

#include "daemon/import/this_boot.h"
#include "libutil++/os/process.h"

#include <ctime>

namespace op {
namespace {

/// Where time_of_last_write() takes its answer from, in words for the user.
const char* source_of_last_write(const perf_input& input)
{
    if (time_in_name(input.path))
        return "its name, read in this machine's time zone";
    return input.is_piped ? "the time at which the pipe ended" : "its modification time";
}

recording_date guessed_date(i64 end, std::string_view source)
{
    return {end,
            strf("its dates are a guess, from {}; perf record -k CLOCK_MONOTONIC makes them exact", source)};
}

/// From the records' clock to the wall clock, if the recording itself tells.
std::optional<i64> stated_wall_offset(const perf_header& header)
{
    const perf_event_attr& attr = header.events[0].attr;
    const bool uses_wall_clock = attr.use_clockid && attr.clockid == CLOCK_REALTIME;
    if (!header.wall_offset && uses_wall_clock)
        return 0;
    return header.wall_offset;
}

/// Whether perf could have finished the file at `written`, if its last record fell in the window.
bool fits_last_write(const end_window& end, i64 written)
{
    constexpr i64 coarsest_timestamp = second;
    // After its last record, perf reads the build-ids of all mapped files.
    constexpr i64 longest_finish = 60 * second;
    return written >= end.earliest() - coarsest_timestamp && written <= end.latest() + longest_finish;
}

/// The last write is the best guess if it lies in the window. Otherwise it tells nothing about the drift of
/// the clocks, but still on which side of a suspend the recording lay.
i64 likeliest_end(const end_window& end, i64 written)
{
    if (written >= end.earliest() && written <= end.latest())
        return written;
    return std::clamp(written, end.by_clock - end.suspended, end.by_clock);
}

} // namespace

std::optional<i64> time_in_name(std::string_view path)
{
    constexpr size_t digits_to_seconds = std::string_view("YYYYmmddHHMMSS").size();
    constexpr size_t digits_of_hundredths = 2;
    constexpr int earliest_year = 1970, latest_year = 2100, year_zero_of_tm = 1900;
    const std::string stamp(path.substr(path.rfind('.') + 1));
    const bool is_all_digits = stamp.find_first_not_of("0123456789") == std::string::npos;
    if (stamp.size() != digits_to_seconds + digits_of_hundredths || !is_all_digits)
        return std::nullopt;
    tm fields{};
    const char* const hundredths = strptime(stamp.c_str(), "%Y%m%d%H%M%S", &fields);
    const int year = year_zero_of_tm + fields.tm_year;
    if (hundredths != stamp.c_str() + digits_to_seconds || year < earliest_year || year > latest_year)
        return std::nullopt;
    fields.tm_isdst = -1; // mktime() is to find out
    return i64{mktime(&fields)} * second +
           static_cast<i64>(parse_number(hundredths).value_or(0)) * second / 100;
}

i64 time_of_last_write(const perf_input& input)
{
    return time_in_name(input.path).value_or(input.written_at);
}

recording_date date_recording(const surveyed_recording& recording)
{
    const recording_survey& survey = recording.survey;
    const i64 written = time_of_last_write(recording.file.input());
    const char* const source = source_of_last_write(recording.file.input());
    if (survey.last_time == 0)
        return {
            written,
            strf("its samples have no times, so all are dated from {}; perf record -T keeps times", source)};
    if (const std::optional<i64> offset = stated_wall_offset(recording.header()))
        return {static_cast<i64>(survey.last_time + static_cast<u64>(*offset))};

    const std::optional<end_window> end = end_in_this_boot(recording);
    if (!end)
        return guessed_date(written, source);
    if (fits_last_write(*end, written) || maps_a_file_of_this_boot(survey, *end))
        return {likeliest_end(*end, written)};

    // Nothing proves that it is of this boot. If nothing speaks against that either, it was probably copied,
    // and its modification time is wrong whichever boot it is of.
    const bool names_its_machine = !recording.header().machine.host.empty();
    if (has_kernel_of_another_boot(survey) || written < end->earliest() || !names_its_machine)
        return guessed_date(written, source);
    return guessed_date(likeliest_end(*end, written),
                        "this machine's uptime, which holds unless it has been restarted since");
}

} // namespace op
