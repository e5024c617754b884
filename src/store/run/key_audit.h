#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/external_sorter.h"
#include "iceberg/parquet/projection.h"
#include "iceberg/table/table.h"
#include "model/key.h"
#include "store/index/block.h"

namespace mwhist::store {

Error AuditFailure(const std::string& reason);

// Follows the keys of the rows that a snapshot adds and removes, in bounded memory.
class KeyAudit {
 public:
  // `others` are the snapshot's files whose rows will not be shown.
  KeyAudit(const iceberg::Table& table, std::vector<iceberg::ScanTask> others,
           const Runtime& runtime);

  // What the rows must have.
  const iceberg::Projection& columns() const { return columns_; }

  // Both are safe to call from several threads.
  void Added(std::span<const model::Row> rows) { Note(rows, true); }
  void Removed(std::span<const model::Row> rows) { Note(rows, false); }

  // Throws if a key that is no reading's would lose its row, and IndexDamaged if it would gain a
  // second.
  void Finish();

 private:
  struct Entry {
    model::Key key;
    std::uint32_t wiki = 0;  // Its place in `wikis_`.
    bool added = false;
    bool is_reading = false;  // Of a page or user row. It goes when its event comes.

    auto operator<=>(const Entry&) const = default;
    static constexpr std::size_t kWords = 3;
    std::int64_t Word(std::size_t place) const {
      if (place < 2) return place == 0 ? key.high : key.low;
      return (std::int64_t{wiki} << 2) + (added ? 2 : 0) + (is_reading ? 1 : 0);
    }
  };

  // One of the other files, with the bounds of its times in microseconds.
  struct OtherFile {
    iceberg::ScanTask task;
    std::int64_t earliest = 0;
    std::int64_t latest = 0;
  };

  // A row with a new key, at a time that other files reach.
  struct LateRow {
    Entry entry;
    std::optional<std::int64_t> page_id;
    std::int64_t time = 0;
  };

  void Note(std::span<const model::Row> rows, bool added);
  bool OthersReach(std::int64_t time) const;
  void SearchOthers(std::vector<LateRow>& rows) const;
  void Search(const OtherFile& file, std::span<const LateRow> rows) const;
  IndexDamaged Repetition(const Entry& entry) const;
  std::string Describe(const Entry& entry) const;

  const iceberg::Table& table_;
  const Runtime& runtime_;
  iceberg::Projection columns_;
  std::vector<OtherFile> others_;
  std::map<std::int64_t, std::int64_t> reach_;  // Their bounds, joined where they overlap.
  std::mutex mutex_;
  std::vector<std::string> wikis_;
  std::map<std::string, std::uint32_t, std::less<>> wiki_numbers_;
  ExternalSorter<Entry> entries_;
};

}  // namespace mwhist::store
