#pragma once

#include <optional>
#include <string_view>

#include "model/text_list.h"

namespace mwhist::model {

// Why a user counts as a bot: `name`, `group`, both or neither.
TextList BotBy(std::optional<std::string_view> name, std::optional<TextList> groups);

}  // namespace mwhist::model
