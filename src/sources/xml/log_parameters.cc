#include "sources/xml/log_parameters.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "base/period.h"
#include "base/text.h"
#include "sources/xml/log_times.h"
#include "sources/xml/php_value.h"
#include "sources/xml/trimmed.h"

namespace mwhist::sources::xml {
namespace {

class Parameters {
 public:
  explicit Parameters(const PhpValue& all) : all_(all) {}

  // By its key, or else by its place in the old form.
  const PhpValue& Get(std::string_view key, std::size_t line) const {
    const bool is_old = line < all_.items.size() && all_.items[line].key.size() <= 1;
    return is_old ? all_.items[line] : all_[key];
  }

 private:
  const PhpValue& all_;
};

std::int64_t IdIn(std::string_view text) {
  return std::max<std::int64_t>(ParseNumber<std::int64_t>(text).value_or(0), 0);
}

// Of an array, or of the older text with commas.
std::vector<std::string> ListIn(const PhpValue& value) {
  std::vector<std::string> texts;
  texts.reserve(value.items.size());
  for (const PhpValue& item : value.items) texts.emplace_back(item.text);
  for (const auto part : std::views::split(value.text, ',')) {
    if (const std::string_view text = Trimmed(std::string_view(part)); !text.empty()) {
      texts.emplace_back(text);
    }
  }
  return texts;
}

std::vector<model::Membership> MembershipsIn(const PhpValue& groups, const PhpValue& metadata) {
  std::vector<model::Membership> memberships;
  for (std::size_t i = 0; std::string& group : ListIn(groups)) {
    const auto expiry =
        i < metadata.items.size() ? ParseLogTime(metadata.items[i]["expiry"].text) : std::nullopt;
    ++i;
    if (!group.empty() && group != "(none)") memberships.push_back({std::move(group), expiry});
  }
  return memberships;
}

std::string NameIn(std::string_view text) {
  return {std::from_range, text | std::views::transform([](char c) { return c == '_' ? ' ' : c; })};
}

bool ReadTarget(std::string_view text, const Titles& titles, model::LogRecord& entry) {
  if (!text.empty()) entry.target = titles.Split(text);
  return !text.empty();
}

void ReadDeletion(const PhpValue& all, model::LogRecord& entry) {
  entry.restored_count = ParseNumber<std::int64_t>(all[":assoc:count"]["revisions"].text);
  const std::string_view kind = Parameters(all).Get("4::type", 0).text;
  if (entry.action != "revision" || (kind != "revision" && kind != "oldid")) return;
  for (const std::string& id : ListIn(Parameters(all).Get("5::ids", 1))) {
    if (IdIn(id) > 0) entry.revision_ids.push_back(IdIn(id));
  }
}

void ReadTagging(const PhpValue& all, model::LogRecord& entry) {
  entry.revision_id = IdIn(all["4::revid"].text);
  if (entry.revision_id > 0) entry.revision_ids.push_back(entry.revision_id);
  entry.tags_added = ListIn(all["6:list:tagsAdded"]);
  entry.tags_removed = ListIn(all["8:list:tagsRemoved"]);
}

// One early form has only the new name, and is filed under the old one.
bool ReadRenaming(const Parameters& parameters, model::LogRecord& entry) {
  std::string_view from = parameters.Get("4::olduser", 0).text;
  std::string_view to = parameters.Get("5::newuser", 1).text;
  if (from.empty()) return false;
  if (to.empty()) to = std::exchange(from, entry.title->text);
  entry.old_name = NameIn(from);
  entry.new_name = NameIn(to);
  return true;
}

bool ReadByType(const PhpValue& all, const Titles& titles, model::LogRecord& entry) {
  const Parameters parameters(all);
  const std::string& type = entry.type;
  entry.revision_id = IdIn(all["associated_rev_id"].text);
  if (type == "move") {
    entry.leaves_redirect = parameters.Get("5::noredir", 1).text != "1";
    return ReadTarget(parameters.Get("4::target", 0).text, titles, entry);
  }
  if (type == "merge") {
    entry.until = ParseLogTime(parameters.Get("5::mergepoint", 1).text);
    return ReadTarget(parameters.Get("4::dest", 0).text, titles, entry) && entry.until;
  }
  if (type == "block" && entry.action != "unblock") {
    const auto end = EndOfBlock(Trimmed(parameters.Get("5::duration", 0).text), entry.time);
    if (end < kFarAhead) entry.until = end;
    if (end) entry.block_flags = ListIn(parameters.Get("6::flags", 1));
    return end.has_value();
  }
  if (type == "renameuser") return ReadRenaming(parameters, entry);
  if (type == "delete") {
    ReadDeletion(all, entry);
  } else if (type == "tag") {
    ReadTagging(all, entry);
  } else if (type == "patrol") {
    entry.revision_id = IdIn(parameters.Get("4::curid", 0).text);
  } else if (type == "rights") {
    entry.old_groups = MembershipsIn(parameters.Get("4::oldgroups", 0), all["oldmetadata"]);
    entry.new_groups = MembershipsIn(parameters.Get("5::newgroups", 1), all["newmetadata"]);
    return !all.items.empty();
  } else if (type == "newusers") {
    entry.user_id = IdIn(parameters.Get("4::userid", 0).text);
    const bool is_by_another = entry.action == "create2" || entry.action == "byemail" ||
                               entry.action == "forcecreatelocal";
    if (entry.user_id == 0 && !is_by_another && entry.actor) entry.user_id = entry.actor->id;
  }
  return true;
}

}  // namespace

bool ReadLogParameters(std::string_view text, const Titles& titles, model::LogRecord& entry) {
  if (text.starts_with("a:") && text.contains('{')) {
    const std::optional<PhpValue> all = Unserialize(Trimmed(text));
    return all && ReadByType(*all, titles, entry);
  }
  PhpValue lines;
  for (const auto line : std::views::split(text, '\n')) {
    lines.items.push_back({.text = std::string_view(line)});
  }
  return ReadByType(lines, titles, entry);
}

}  // namespace mwhist::sources::xml
