#include "libop/session/remembered_places.h"

namespace op {

remembered_places read_remembered_places(const std::string& session)
{
    remembered_places places;
    for (const auto& [key, value] : read_assignments(strf("{}/{}", session, places_file_name))) {
        if (key == "root")
            places.root = value;
        else if (key == "image_path" && !value.empty())
            places.image_path.push_back(value);
    }
    return places;
}

void store_remembered_places(const folder& session, const remembered_places& places)
{
    std::string text = places.root.empty() ? "" : strf("ROOT={}\n", places.root);
    for (const std::string& path : places.image_path)
        text += strf("IMAGE_PATH={}\n", path);
    if (text.empty())
        session.remove(places_file_name);
    else
        session.replace_file(places_file_name, text);
}

} // namespace op
