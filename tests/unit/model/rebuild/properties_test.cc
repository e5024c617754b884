#include <gtest/gtest.h>

#include <random>

#include "unit/model/rebuild/recorded_wiki.h"

namespace mwhist::model {
namespace {

// A history on three titles, so that pages keep taking each other's place.
class RebuildProperties : public ::testing::TestWithParam<int> {
 protected:
  RebuildProperties() {
    wiki.Register("Editor");
    for (int i = 0; i < 80; ++i) Act(i);
  }

  std::size_t Below(std::size_t end) { return random() % end; }

  void Act(int serial) {
    const std::string title(1, static_cast<char>('A' + Below(3)));
    const std::string other(1, static_cast<char>('A' + Below(3)));
    const std::vector<std::int64_t> live = wiki.Under(title, false);
    std::vector<std::int64_t> deleted = wiki.Under(title, true);
    wiki.by = 1 + Below(2);
    const std::size_t kind = Below(13);
    if (kind == 0) return wiki.Rename(2, "Editor" + std::to_string(serial));
    if (kind == 1) return wiki.SetGroups(2, {{Below(2) == 0 ? "bot" : "sysop"}});
    if (kind == 2 && !deleted.empty()) return wiki.Restore(title);
    if (kind == 3 && deleted.size() > 1 && !partial) {
      partial = wiki.now + wiki.step;
      return wiki.Restore(title, {deleted[Below(deleted.size())]});
    }
    if (kind < 4 || kind > 9 || live.empty())
      return void(wiki.Edit(title, Below(2) == 0 ? "same" : ""));
    if (kind < 7) return wiki.Delete(title);
    if (!wiki.Has(other)) return void(wiki.Move(title, other, Below(2) == 0));
    if (live.size() > 1 && wiki.At(live[0]).time < wiki.At(wiki.Under(other, false)[0]).time) {
      wiki.Merge(title, other, live[0]);
    }
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
  RecordedWiki wiki;
  // The time of the one partial restoration. What is older may be in doubt.
  std::optional<Timestamp> partial;
};

TEST_P(RebuildProperties, OrderRepeatsMemoryAndThreadsChangeNothing) {
  for (const Records& records : {wiki.Api(), wiki.Dump()}) {
    Records mixed = records;
    const auto mix = [&](auto& all) {
      for (std::size_t i = all.size(); i > 1; i -= 2) all.push_back(all[Below(all.size())]);
      std::ranges::shuffle(all, random);
    };
    mix(mixed.revisions);
    mix(mixed.log);
    mix(mixed.users);
    EXPECT_EQ(Rebuilt(mixed, wiki.now, {}, 40'000, 3).encoded(),
              Rebuilt(records, wiki.now).encoded());
  }
}

TEST_P(RebuildProperties, DeletedRevisionsHaveTheirPageOrNone) {
  const Rebuilt rebuilt(wiki.Api(GetParam() % 2 == 0), wiki.now);
  const std::vector<Row> rows = rebuilt.Rows(kEntityRevision);
  ASSERT_EQ(rows.size(), wiki.database.revisions.size());

  for (const Row& row : rows) {
    const std::int64_t page = wiki.At(*row.revision_id).page_id;
    EXPECT_EQ(row.page_id.value_or(page), page) << "revision " << *row.revision_id;
    const bool may_be_in_doubt =
        wiki.At(*row.revision_id).is_deleted && row.event_timestamp < partial;
    EXPECT_TRUE(row.page_id || may_be_in_doubt) << "revision " << *row.revision_id;
  }
}

TEST_P(RebuildProperties, AWindowAgreesWithTheWhole) {
  const Timestamp since = wiki.now - std::chrono::minutes(30);
  Records window = wiki.Api();
  std::erase_if(window.log, [&](const LogRecord& entry) { return entry.time < since; });
  std::erase_if(window.revisions,
                [&](const auto& old) { return old.time < since && Below(4) != 0; });
  // What a window can know of the rows in it.
  const auto known = [&](const Rebuilt& rebuilt) {
    std::multiset<std::string> lines;
    for (const auto entity : {kEntityRevision, kEntityPage, kEntityUser}) {
      for (const Row& row : rebuilt.Rows(entity)) {
        if (row.event_timestamp < since || (entity == kEntityPage && row.event_type == "create"))
          continue;
        const bool is_archived = row.revision_is_deleted_by_page_deletion == true;
        lines.insert(fmt::format(
            "{} {} {} {} by {} {}: {} {} {} {}", FormatTimestamp(*row.event_timestamp), entity,
            *row.event_type, row.revision_id.value_or(0), *row.event_user_text_historical,
            row.event_user_groups_historical->packed(), is_archived ? 0 : row.page_id.value_or(0),
            is_archived ? "" : row.page_title_historical.value_or(""),
            row.user_text_historical.value_or(""), entity == kEntityPage && *row.page_is_deleted));
      }
    }
    return lines;
  };
  const Rebuilt rebuilt(window, wiki.now, since);
  EXPECT_EQ(known(rebuilt), known(wiki.FromApi()));
  for (const Row& row : rebuilt.Rows(kEntityPage)) EXPECT_GE(row.event_timestamp, since);
  EXPECT_TRUE(rebuilt.Rows(kEntityUser, "create").empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RebuildProperties, ::testing::Range(0, 16));

}  // namespace
}  // namespace mwhist::model
