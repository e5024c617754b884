#include "sources/wiki/answer.h"

#include <algorithm>
#include <ranges>

#include "sources/sha1.h"

namespace mwhist::sources::api {
namespace {

std::vector<std::string> SortedTexts(const Json& list) {
  std::vector<std::string> texts = Texts(list);
  std::ranges::sort(texts);
  texts.erase(std::ranges::unique(texts).begin(), texts.end());
  return texts;
}

model::RevisionRecord ReadRevision(const Json& item, bool tells_of_comment) {
  model::RevisionRecord revision{.id = Number(item, "revid"),
                                 .parent_id = AsNumber(item["parentid"]),
                                 .time = Time(item, "timestamp"),
                                 .is_minor = Flag(item, "minor"),
                                 .actor = ReadActor(item),
                                 .tags = SortedTexts(item["tags"])};
  model::Hidden& hidden = revision.hidden;
  hidden.text = Flag(item, "sha1hidden") || Flag(item, "texthidden");
  hidden.user = Flag(item, "userhidden");
  // A page's suppression hides all three. Of any hiding that is no suppression, the log tells.
  hidden.comment = tells_of_comment ? Flag(item, "commenthidden")
                                    : hidden.text && hidden.user && Flag(item, "suppressed");
  if (!hidden.text) {
    revision.bytes = AsNumber(item["size"]);
    const std::string_view hash = AsText(item["sha1"]).value_or("");
    // The API pads a hash that was never worked out with zeros.
    if (hash.find_first_not_of('0') != std::string_view::npos) {
      revision.sha1 = Needed(Sha1InBase36(hash), "sha1");
    }
  }
  return revision;
}

void AddRevisions(const Json& pages, std::string_view key, bool are_deleted, const WikiSite& site,
                  ApiAnswer& answer) {
  for (const Json& page : Items(pages)) {
    for (const Json& item : Items(page[key])) {
      model::RevisionRecord revision =
          ReadRevision(item, !are_deleted || site.shows_deleted_history);
      // Those deleted before MediaWiki 1.5 may have no id.
      if (revision.id <= 0) continue;
      revision.title = ReadTitle(page);
      revision.is_deleted = are_deleted;
      // Beside a deleted revision, `pageid` is that of whichever page has its title now.
      if (!are_deleted) revision.page_id = Number(page, "pageid");
      answer.revisions.push_back(std::move(revision));
    }
  }
}

void AddPages(const Json& pages, ApiAnswer& answer) {
  for (const Json& page : Items(pages)) {
    // Without it, the page is missing, or its info was not asked for.
    const std::optional<std::int64_t> latest = AsNumber(page["lastrevid"]);
    if (latest) answer.pages.push_back({Number(page, "pageid"), *latest, Flag(page, "redirect")});
  }
}

std::int64_t CentralIdOf(const Json& user) {
  simdjson::dom::object ids;
  if (user["centralids"].get(ids) != simdjson::SUCCESS) return 0;
  for (const auto [provider, id] : ids) {
    // An account that is not attached only shares its name with the central one.
    if (provider != "local" && Flag(user["attachedlocal"], provider)) {
      return AsNumber(ids[provider]).value_or(0);
    }
  }
  return 0;
}

void AddUsers(const Json& list, ApiAnswer& answer) {
  for (const Json& item : Items(list)) {
    if (Flag(item, "missing") || Flag(item, "invalid") || Flag(item, "interwiki") ||
        Flag(item, "hidden")) {
      continue;
    }
    model::UserRecord user{.id = Number(item, "userid"),
                           .central_id = CentralIdOf(item),
                           .name = std::string(Text(item, "name")),
                           .registered = AsTime(item["registration"]),
                           .groups = SortedTexts(item["groups"])};
    user.is_temporary =
        std::ranges::contains(user.groups, "temp") && !std::ranges::contains(user.groups, "user");
    answer.users.push_back(std::move(user));
  }
}

ApiParameters ContinuationOf(const Json& root) {
  ApiParameters continuation;
  if (!Has(root, "continue")) return continuation;
  simdjson::dom::object fields;
  if (root["continue"].get(fields) != simdjson::SUCCESS) throw Malformed("continue");
  for (const auto [key, value] : fields) {
    // They are sent back, and must not turn the query into another request.
    if (!key.ends_with("continue") && key != "aufrom" && key != "ususers" && key != "ususerids") {
      throw Malformed("continue");
    }
    continuation[std::string(key)] =
        value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
  }
  return continuation;
}

}  // namespace

model::Title ReadTitle(const Json& object, const std::string& prefix) {
  const auto space = Number<std::int32_t>(object, prefix + "ns");
  std::string_view text = Text(object, prefix + "title");
  if (space != 0) {
    // The prefix may be any of the namespace's names, such as one for the user's gender.
    text.remove_prefix(text.find(':') + 1);
    const std::string unknown_namespace = fmt::format("Badtitle/NS{}:", space);
    if (text.starts_with(unknown_namespace)) text.remove_prefix(unknown_namespace.size());
  }
  model::Title title{space, std::string(text)};
  std::ranges::replace(title.text, ' ', '_');
  return title;
}

std::optional<model::Actor> ReadActor(const Json& object) {
  if (Flag(object, "userhidden") || !Has(object, "user")) return std::nullopt;
  return model::Actor{AsNumber(object["userid"]).value_or(0), std::string(Text(object, "user"))};
}

ApiAnswer ReadAnswer(const Json& root, const WikiSite& site) {
  ApiAnswer answer{.now = Time(root, "curtimestamp"), .continuation = ContinuationOf(root)};
  const Json query = root["query"];
  AddRevisions(query["allrevisions"], "revisions", false, site, answer);
  AddRevisions(query["pages"], "revisions", false, site, answer);
  AddRevisions(query["alldeletedrevisions"], "revisions", true, site, answer);
  AddRevisions(query["pages"], "deletedrevisions", true, site, answer);
  AddPages(query["pages"], answer);
  for (const Json& item : Items(query["logevents"])) {
    if (auto entry = ReadLogEntry(item)) answer.log.push_back(std::move(*entry));
  }
  AddUsers(query["allusers"], answer);
  AddUsers(query["users"], answer);
  for (const Json& change : Items(query["recentchanges"])) {
    if (const std::int64_t id = AsNumber(change["revid"]).value_or(0); id > 0) {
      answer.recent_changes.push_back(id);
    }
  }
  return answer;
}

}  // namespace mwhist::sources::api
