// What must hold of PlanWiki for any history. Each test also counts the cases that reached the
// rules it is about, and fails if there were too few.

#include <gtest/gtest.h>

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <tuple>

#include "planned_wiki.h"
#include "random_wiki.h"

namespace mwhist::model {
namespace {

constexpr unsigned kWikis = 150;

class Reached {
 public:
  void Note(const std::string& rule, bool reached) { counts_[rule] += reached ? 1 : 0; }

  void ExpectEachOften() const {
    EXPECT_FALSE(counts_.empty());
    for (const auto& [rule, count] : counts_) EXPECT_GE(count, 20) << "cases of: " << rule;
  }

 private:
  std::map<std::string, int> counts_;
};

template <typename Check>
void ForEachRandomWiki(Check check) {
  Reached reached;
  for (unsigned seed = 0; seed < kWikis; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomWiki wiki(seed);
    check(wiki, reached);
    if (::testing::Test::HasFailure()) return;
  }
  reached.ExpectEachOften();
}

PlannedWiki InOneRun(const RandomWiki& wiki, std::span<const Event> events) {
  PlannedWiki table(wiki.baseline_end, wiki.baseline);
  table.Run(events);
  return table;
}

// Of one to four events each.
PlannedWiki InManyRuns(RandomWiki& wiki, std::span<const Event> events, Reached& reached) {
  PlannedWiki table(wiki.baseline_end, wiki.baseline);
  while (!events.empty()) {
    const std::size_t count = std::min<std::size_t>(1 + wiki.Below(4), events.size());
    const PlannedWiki::Effects effects = table.Run(events.first(count));
    reached.Note("a run replaces an earlier one's row", effects.replaced > 0);
    reached.Note("a run amends an earlier one's row", effects.amended > 0);
    events = events.subspan(count);
  }
  return table;
}

std::vector<Event> ShuffledWithRepeats(RandomWiki& wiki) {
  std::vector<Event> events = wiki.events;
  for (const Event& event : wiki.events) {
    if (wiki.OneIn(3)) events.push_back(event);
  }
  wiki.Shuffle(events);
  return events;
}

// But for the control map, which tells how events were split into runs.
void ExpectSameRows(const PlannedWiki& actual, const PlannedWiki& expected) {
  ASSERT_TRUE(
      std::ranges::equal(std::views::keys(actual.rows()), std::views::keys(expected.rows())));
  for (const auto& [key, row] : expected.rows()) {
    ForEachColumn([&](const auto& column) {
      if (column.name == "control_map") return;
      EXPECT_TRUE(actual.rows().at(key).*column.member == row.*column.member)
          << column.name << " of " << Describe("w", key);
    });
  }
}

void NotePatches(const PlannedWiki& table, Reached& reached) {
  for (const auto& [key, row] : table.rows()) {
    const std::string of_source = fmt::format(" of a row from {}", *row.source);
    if (!key.is_revision()) continue;
    reached.Note("tags" + of_source, row.revision_tags.has_value());
    reached.Note("visibility" + of_source, HiddenIn(row.revision_deleted_parts).any());
    reached.Note("suppression" + of_source, HiddenIn(row.revision_deleted_parts).comment);
    reached.Note("deletion" + of_source, row.page_is_deleted == true);
    reached.Note("reversion" + of_source, row.revision_is_identity_reverted == true);
  }
}

std::vector<Row> RevisionsOf(const PlannedWiki& table) {
  std::vector<Row> revisions;
  for (const auto& [key, row] : table.rows()) {
    if (key.is_revision()) revisions.push_back(row);
  }
  return revisions;
}

TEST(PlanProperties, OrderAndRepetitionWithinARunChangeNothing) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    const PlannedWiki expected = InOneRun(wiki, wiki.events);
    const PlannedWiki actual = InOneRun(wiki, ShuffledWithRepeats(wiki));
    ExpectSameRows(actual, expected);
    EXPECT_TRUE(actual.rows() == expected.rows()) << "the control maps differ";
    NotePatches(expected, reached);
  });
}

TEST(PlanProperties, SplittingIntoRunsInAnyOrderChangesNothing) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    const PlannedWiki expected = InOneRun(wiki, wiki.events);
    ExpectSameRows(InManyRuns(wiki, wiki.events, reached), expected);
    ExpectSameRows(InManyRuns(wiki, ShuffledWithRepeats(wiki), reached), expected);
    NotePatches(expected, reached);
  });
}

TEST(PlanProperties, ARerunChangesNoRowAndLogsNothing) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    PlannedWiki table = InManyRuns(wiki, ShuffledWithRepeats(wiki), reached);
    EXPECT_TRUE(table.Run(wiki.events) == PlannedWiki::Effects());
    for (const Event& event : wiki.events) {
      EXPECT_TRUE(table.Run({&event, 1}) == PlannedWiki::Effects());
    }
    NotePatches(table, reached);
  });
}

TEST(PlanProperties, EachRevisionThatEventsShowHasOneRow) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    using enum PageChange::Kind;
    std::map<std::int64_t, int> own_events;
    for (const Row& row : wiki.baseline) own_events[*row.revision_id] = 1;
    for (const Event& event : wiki.events) {
      const auto* change = std::get_if<PageChange>(&event.change);
      if (change == nullptr || change->kind == kUndelete) continue;
      if (change->kind != kDelete) ++own_events[*change->revision.id];
      const RevisionState& seen =
          change->kind == kDelete ? change->revision : change->prior_revision;
      if (seen.id && seen.sha1 != "" && wiki.baseline_end) own_events.try_emplace(*seen.id);
    }
    std::vector<std::int64_t> ids;
    for (const Row& row : RevisionsOf(InManyRuns(wiki, ShuffledWithRepeats(wiki), reached))) {
      ids.push_back(*row.revision_id);
    }
    EXPECT_EQ(ids, std::ranges::to<std::vector>(std::views::keys(own_events)));
    for (const auto& [id, count] : own_events) {
      reached.Note("a revision known only from others' events", count == 0);
      reached.Note("rival events for one revision", count > 1);
    }
  });
}

TEST(PlanProperties, RevertsAgreeWithTheirDefinition) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    for (const std::vector<Event>& events : {wiki.events, ShuffledWithRepeats(wiki)}) {
      const PlannedWiki table = InManyRuns(wiki, events, reached);
      const NaiveReverts naive(RevisionsOf(table));
      for (const Row& row : RevisionsOf(table)) {
        SCOPED_TRACE(fmt::format("revision {}", *row.revision_id));
        const Row* revert = naive.RevertOf(row);
        EXPECT_EQ(row.revision_is_identity_revert == true, naive.IsRevert(row));
        ASSERT_EQ(row.revision_is_identity_reverted == true, revert != nullptr);
        ASSERT_EQ(row.revision_first_identity_reverting_revision_id,
                  revert ? revert->revision_id : std::nullopt);
        if (revert == nullptr) continue;
        const auto wait = *revert->event_timestamp - *row.event_timestamp;
        EXPECT_EQ(row.revision_seconds_to_identity_revert, wait / std::chrono::seconds(1));
        reached.Note("an event reverts the baseline", row.source != revert->source);
        reached.Note("a revert is reverted", naive.IsRevert(row));
        reached.Note("a revision with no hash is reverted", !row.revision_text_sha1);
        reached.Note("a revert within one second", wait.count() == 0);
      }
    }
  });
}

TEST(PlanProperties, TheTagsAreThoseDeliveredLast) {
  ForEachRandomWiki([](RandomWiki& wiki, Reached& reached) {
    // A tie falls to the longer list, then the greater one.
    std::map<std::int64_t, std::set<std::tuple<Timestamp, std::size_t, std::string_view>>> stated;
    for (const Event& event : wiki.events) {
      if (const auto* change = std::get_if<TagsChange>(&event.change)) {
        const TextList tags = change->tags;
        stated[change->revision_id].emplace(event.delivered, tags.size(), tags.packed());
      }
    }
    const PlannedWiki table = InManyRuns(wiki, ShuffledWithRepeats(wiki), reached);
    for (const Row& row : RevisionsOf(table)) {
      const auto& rivals = stated[*row.revision_id];
      EXPECT_EQ(row.revision_tags.value_or(TextList()).packed(),
                rivals.empty() ? "" : std::get<2>(*rivals.rbegin()));
      reached.Note("rival tags", rivals.size() > 1);
    }
  });
}

}  // namespace
}  // namespace mwhist::model
