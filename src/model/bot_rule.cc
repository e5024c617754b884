#include "model/bot_rule.h"

namespace mwhist::model {
namespace {

char Lower(char letter) { return static_cast<char>(letter | ' '); }
bool IsAsciiLetter(char letter) { return Lower(letter) >= 'a' && Lower(letter) <= 'z'; }

// `bot` in any case, at the end or before anything but an ASCII letter.
bool HasBotName(std::string_view name) {
  for (std::size_t i = 0; i + 3 <= name.size(); ++i) {
    if (Lower(name[i]) == 'b' && Lower(name[i + 1]) == 'o' && Lower(name[i + 2]) == 't' &&
        (i + 3 == name.size() || !IsAsciiLetter(name[i + 3]))) {
      return true;
    }
  }
  return false;
}

}  // namespace

TextList BotBy(std::optional<std::string_view> name, std::optional<TextList> groups) {
  const bool by_group = groups && groups->contains("bot");
  if (HasBotName(name.value_or(""))) return TextList(by_group ? "name\377group\377" : "name\377");
  return TextList(by_group ? "group\377" : "");
}

}  // namespace mwhist::model
