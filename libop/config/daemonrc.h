#pragma once

#include "libop/config/settings.h"
#include "libutil++/os/file.h"

/// opcontrol's stored settings: one KEY=value a line.
namespace op {

/// Takes the file as a shell would have: comments, quotes and `export`; also any letter case, spacing and
/// line ending. Throws, naming the line, on anything else.
settings parse_daemonrc(std::string_view text, std::string_view name);
std::string format_daemonrc(const settings& s);

/// $HOME/.oprofile/daemonrc, and daemonrc_new for changes that wait for the daemon's next start.
class stored_settings {
public:
    stored_settings();

    const std::string& folder_path() const { return folder_; }
    /// False where that folder cannot be made or written, as on a read-only root.
    bool can_be_written() const;
    /// Waits for other changes to end, and keeps new ones off for as long as the result is open. Hold it from
    /// reading the settings to storing them. It is empty where they cannot be stored anyway.
    unique_fd lock() const;
    /// What a running daemon was started with.
    settings active() const;
    /// What the next start will use.
    settings latest() const;
    void store_active(const settings& s) const;
    void store_waiting(const settings& s) const;

private:
    std::optional<settings> load(const char* name) const;

    std::string folder_;
};

} // namespace op
