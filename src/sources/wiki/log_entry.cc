// The API turns most of the old, unnamed parameters into named ones. The others it numbers from 0.

#include <algorithm>
#include <array>

#include "sources/wiki/answer.h"

namespace mwhist::sources::api {
namespace {

// Those that MediaWiki and its common extensions restrict. The API does not say which they are.
constexpr auto kRestrictedLogs = std::to_array<std::string_view>(
    {"suppress", "abusefilter-protected-vars", "abusefilterprivatedetails",
     "checkuser-temporary-account", "ipinfo", "oath", "spamblacklist", "titleblacklist"});

// MediaWiki's own public ones. Any other may be restricted, so its entries keep no name or title.
constexpr auto kCoreLogs = std::to_array<std::string_view>(
    {"block", "contentmodel", "create", "delete", "import", "managetags", "merge", "move",
     "newusers", "patrol", "protect", "renameuser", "rights", "tag", "upload"});

// A target that is no longer a valid title is given as a special page.
std::optional<model::Title> TargetOf(const Json& parameters, const std::string& prefix) {
  if (AsNumber(parameters[prefix + "ns"]).value_or(-1) < 0) return std::nullopt;
  return ReadTitle(parameters, prefix);
}

std::vector<model::Membership> MembershipsOf(const Json& groups, const Json& metadata) {
  std::vector<model::Membership> memberships;
  const std::vector<Json> details = Items(metadata);
  for (std::string& group : Texts(groups)) {
    const std::size_t i = memberships.size();
    memberships.push_back(
        {std::move(group), i < details.size() ? AsTime(details[i]["expiry"]) : std::nullopt});
  }
  std::erase_if(memberships, [](const model::Membership& one) { return one.group.empty(); });
  return memberships;
}

std::string NameWithSpaces(std::string_view text) {
  std::string name(text);
  std::ranges::replace(name, '_', ' ');
  return name;
}

void ReadRename(const Json& parameters, model::LogRecord& entry) {
  const bool is_named = Has(parameters, "newuser");
  const auto first = AsText(parameters[is_named ? "olduser" : "0"]);
  const auto second = AsText(parameters[is_named ? "newuser" : "1"]);
  if (!first) return;
  // The oldest form has only the new name, under the title of the old.
  entry.old_name = NameWithSpaces(second ? *first : entry.title->text);
  entry.new_name = NameWithSpaces(second ? *second : *first);
}

void ReadNewUser(const Json& parameters, model::LogRecord& entry) {
  entry.user_id = AsNumber(parameters[Has(parameters, "userid") ? "userid" : "0"]).value_or(0);
  const bool is_own =
      entry.action == "newusers" || entry.action == "create" || entry.action == "autocreate";
  if (entry.user_id == 0 && is_own && entry.actor) entry.user_id = entry.actor->id;
}

void ReadParameters(const Json& parameters, model::LogRecord& entry) {
  const std::string& type = entry.type;
  if (type == "move") {
    entry.target = TargetOf(parameters, "target_");
    entry.leaves_redirect = !Flag(parameters, "suppressredirect");
  } else if (type == "merge") {
    entry.target = TargetOf(parameters, "dest_");
    entry.until = AsTime(parameters["mergepoint"]);
  } else if (type == "block") {
    entry.until = AsTime(parameters["expiry"]);
    if (entry.action != "unblock") entry.block_flags = Texts(parameters["flags"]);
  } else if (type == "delete") {
    entry.restored_count = AsNumber(parameters["count"]["revisions"]);
    // The other kinds name files, log entries or times.
    const auto kind = AsText(parameters["type"]);
    if (kind != "revision" && kind != "oldid") return;
    // `old` has only the parts that were shown again, and `new` those that were newly hidden.
    if (Flag(parameters["old"], "comment")) entry.hides_comments = false;
    if (Flag(parameters["new"], "comment")) entry.hides_comments = true;
    for (const Json& item : Items(parameters["ids"])) {
      if (const auto id = AsNumber(item)) entry.revision_ids.push_back(*id);
    }
  } else if (type == "tag") {
    entry.revision_id = AsNumber(parameters["revid"]).value_or(0);
    if (entry.revision_id > 0) entry.revision_ids = {entry.revision_id};
    entry.tags_added = Texts(parameters["tagsAdded"]);
    entry.tags_removed = Texts(parameters["tagsRemoved"]);
  } else if (type == "patrol") {
    entry.revision_id = AsNumber(parameters["curid"]).value_or(0);
  } else if (type == "rights") {
    entry.old_groups = MembershipsOf(parameters["oldgroups"], parameters["oldmetadata"]);
    entry.new_groups = MembershipsOf(parameters["newgroups"], parameters["newmetadata"]);
  } else if (type == "renameuser") {
    ReadRename(parameters, entry);
  } else if (type == "newusers") {
    ReadNewUser(parameters, entry);
  }
}

}  // namespace

std::optional<model::LogRecord> ReadLogEntry(const Json& entry) {
  model::LogRecord record{.id = Number(entry, "logid"),
                          .time = Time(entry, "timestamp"),
                          .type = std::string(Text(entry, "type")),
                          .action = std::string(AsText(entry["action"]).value_or(""))};
  if (std::ranges::contains(kRestrictedLogs, record.type)) return std::nullopt;
  if (!std::ranges::contains(kCoreLogs, record.type)) return record;
  record.actor = ReadActor(entry);
  if (Flag(entry, "actionhidden") || !Has(entry, "title")) return record;
  record.title = ReadTitle(entry);
  record.page_id = AsNumber(entry["logpage"]).value_or(0);
  record.revision_id = AsNumber(entry["revid"]).value_or(0);
  ReadParameters(entry["params"], record);
  return record;
}

}  // namespace mwhist::sources::api
