#include "model/rebuild/page_finder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/rebuild/record_sorter.h"

namespace mwhist::model {
namespace {

constexpr std::size_t kEventfulMarks = std::size_t{1} << 23;

TitleId IdOfTitle(const Title& title) {
  return static_cast<TitleId>(XXH3_64bits_withSeed(title.text.data(), title.text.size(),
                                                   static_cast<XXH64_hash_t>(title.namespace_id)));
}

std::optional<GroupEntry::Kind> KindOfEntry(const LogRecord& entry) {
  using enum GroupEntry::Kind;
  if (!entry.title) return std::nullopt;
  if (entry.type == "create") return kCreate;
  if (entry.type == "import") return kImport;
  if (entry.type == "move" && entry.target) return kMove;
  if (entry.type == "merge" && entry.action == "merge" && entry.target) return kMerge;
  if (entry.type == "protect" && entry.action != "move_prot") return kProtect;
  if (entry.type != "delete") return std::nullopt;
  if (entry.action == "restore") return kRestore;
  if (entry.action == "delete" || entry.action.starts_with("delete_redir")) return kDelete;
  return std::nullopt;
}

GroupEntry GroupEntryOf(const LogRecord& entry) {
  return {.kind = *KindOfEntry(entry),
          .id = entry.id,
          .time = entry.time,
          .title = IdOfTitle(*entry.title),
          .target = entry.target ? IdOfTitle(*entry.target) : 0,
          .page = entry.page_id,
          .revision_id = entry.revision_id,
          .actor_id = entry.actor.transform([](const Actor& actor) { return actor.id; }),
          .until = entry.until,
          .restored_count = entry.restored_count,
          .leaves_redirect = entry.leaves_redirect};
}

GroupRevision GroupRevisionIn(std::string_view bytes) {
  GroupRevision revision;
  bytes.copy(reinterpret_cast<char*>(&revision), sizeof(revision));
  return revision;
}

std::string_view BytesOf(const GroupRevision& revision) {
  return {reinterpret_cast<const char*>(&revision), sizeof(revision)};
}

}  // namespace

PageFinder::PageFinder(const SortSpace& space, bool is_whole, PageRows& rows)
    : is_whole_(is_whole),
      rows_(rows),
      eventful_(kEventfulMarks),
      titles_(space),
      log_(space),
      by_id_(space),
      grouped_(space),
      deleted_(space),
      found_(space),
      gaps_(space),
      entries_(space) {}

std::vector<bool>::reference PageFinder::IsEventful(std::int64_t title_or_page) {
  return eventful_[static_cast<std::size_t>(title_or_page) % kEventfulMarks];
}

TitleId PageFinder::GroupOf(TitleId title) {
  if (!IsEventful(title)) return title;
  TitleId group = title;
  for (auto link = links_.find(group); link != links_.end(); link = links_.find(group)) {
    group = link->second;
  }
  while (title != group) title = std::exchange(links_[title], group);
  return group;
}

void PageFinder::Link(TitleId one, TitleId other) {
  if (one == other) return;
  IsEventful(one) = true;
  IsEventful(other) = true;
  one = GroupOf(one);
  other = GroupOf(other);
  if (one != other) links_[other] = one;
}

void PageFinder::ExpectDeleted(const Title& title) {
  has_work_ = true;
  IsEventful(IdOfTitle(title)) = true;
}

void PageFinder::Add(const LogRecord& entry, std::string_view encoded) {
  const std::optional<GroupEntry::Kind> kind = KindOfEntry(entry);
  if (!kind) return;
  has_work_ = true;
  log_.Add(entry_count_++, encoded);
  const TitleId title = IdOfTitle(*entry.title);
  if (entry.page_id != 0) titles_.Add({entry.page_id, title});
  if (kind == GroupEntry::Kind::kCreate) return;
  IsEventful(title) = true;
  if (entry.page_id != 0) IsEventful(entry.page_id) = true;
  if (entry.target) Link(title, IdOfTitle(*entry.target));
}

void PageFinder::Add(const RevisionRecord& revision, const PlacedRevision& placed,
                     std::string_view encoded) {
  revision.is_deleted ? deleted_.Add(placed, encoded) : rows_.Add(placed, encoded);
  if (!has_work_) return;
  const GroupRevision facts = {.id = revision.id,
                               .parent_id = placed.parent_id,
                               .time = revision.time,
                               .title = IdOfTitle(revision.title),
                               .page = revision.page_id,
                               .seen_on_page = revision.seen_on_page,
                               .content = placed.content,
                               .author_id = revision.actor ? revision.actor->id : 0,
                               .hides_author = !revision.actor,
                               .is_deleted = revision.is_deleted,
                               .is_minor = revision.is_minor,
                               .is_suppressed = placed.is_suppressed};
  const bool matters = facts.parent_id <= 0 || IsEventful(facts.title) || IsEventful(facts.page);
  if (facts.parent_id == 0 && facts.page != 0) titles_.Add({facts.page, facts.title});
  by_id_.Add({revision.id, revision.time}, matters ? BytesOf(facts) : "");
}

void PageFinder::SortIntoGroups() {
  Titled previous;
  Drain(titles_, [&](const Titled& titled, std::string_view) {
    if (titled.page_id == previous.page_id) Link(previous.title, titled.title);
    previous = titled;
  });
  Drain(log_, [&](std::int64_t order, std::string_view encoded) {
    const TitleId title = IdOfTitle(*DecodeRecord<LogRecord>(encoded).title);
    grouped_.Add({GroupOf(title), order - entry_count_}, encoded);
  });
  Timestamp latest = Timestamp::min();
  bool is_in_import = false;
  Drain(by_id_, [&](const Dated& dated, std::string_view bytes) {
    if (std::exchange(is_in_import, dated.time < latest) && !is_in_import)
      after_imports_.push_back(dated);
    latest = std::max(latest, dated.time);
    if (bytes.empty()) return;
    GroupRevision facts = GroupRevisionIn(bytes);
    facts.saved = latest;
    grouped_.Add({GroupOf(facts.title), std::max<std::int64_t>(facts.id, 0)}, BytesOf(facts));
  });
  links_ = {};
}

void PageFinder::Solve(TitleGroup& group, const std::vector<std::string>& entries) {
  using enum GroupEntry::Kind;
  for (GroupRevision& revision : group.revisions) {
    if (!revision.is_backdated()) continue;
    const auto next = std::ranges::upper_bound(after_imports_, revision.id, {}, &Dated::id);
    if (next != after_imports_.end()) revision.saved_by = next->time;
  }
  MatchRevisions(group);
  WalkBack(group);
  for (const PageStart& start : ReplayLog(group)) {
    if (is_whole_) gaps_.Add(start);
  }
  for (const GroupRevision& revision : group.revisions) {
    if (revision.is_deleted) found_.Add({revision.id, revision.page, revision.is_in_doubt});
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const GroupEntry& entry = group.entries[i];
    if (entry.kind == kImport || entry.kind == kProtect) continue;
    const GroupRevision* made = group.Find(entry.revision_id);
    const PlacedEntry placed = {
        .page = entry.page,
        .time = entry.time,
        .log_id = entry.id,
        .kind = entry.kind,
        .revision = {made != nullptr ? made->time : entry.time, entry.revision_id},
        .hides_actor = made != nullptr && made->hides_author,
        .hides_title = made != nullptr && made->is_suppressed};
    entry.page > 0 ? rows_.Add(placed, entries[i]) : entries_.Add(placed, entries[i]);
  }
}

void PageFinder::Finish() {
  SortIntoGroups();
  TitleGroup group;
  std::vector<std::string> entries;
  while (grouped_.Peek() != nullptr) {
    const TitleId name = grouped_.Peek()->key.group;
    for (; const auto* next = grouped_.Peek(); grouped_.Pop()) {
      if (next->key.group != name) break;
      if (next->key.order >= 0) {
        group.revisions.push_back(GroupRevisionIn(next->payload));
      } else {
        group.entries.push_back(GroupEntryOf(DecodeRecord<LogRecord>(next->payload)));
        entries.emplace_back(next->payload);
      }
    }
    Solve(group, entries);
    group.revisions.clear();
    group.entries.clear();
    entries.clear();
  }
  grouped_.Clear();

  // Without deleted revisions, pages are missing, and the gaps are theirs.
  const auto ids = found_.Peek() != nullptr ? gaps_.Fill() : decltype(gaps_.Fill())();
  const auto id_of = [&](PageKey page) { return ids.contains(page) ? ids.at(page) : page; };
  Drain(entries_, [&](PlacedEntry placed, std::string_view encoded) {
    placed.page = id_of(placed.page);
    rows_.Add(placed, encoded);
  });
  Drain(deleted_, [&](PlacedRevision placed, std::string_view encoded) {
    placed.page = id_of(found_.Peek()->key.page);
    placed.is_in_doubt = found_.Peek()->key.is_in_doubt;
    found_.Pop();
    rows_.Add(placed, encoded);
  });
}

}  // namespace mwhist::model
