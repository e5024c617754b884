#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "model/plan.h"
#include "store/index/block.h"

namespace mwhist::store {

// The columns that the index reads of a row.
std::span<const std::string_view> IndexedColumns();

// Rows and log entries on their way into the index, sorted in bounded memory. Safe to fill from
// several threads. An update only adds or only removes rows.
class IndexUpdate {
 public:
  // For a new baseline: applying it forgets all that the index held of each wiki whose rows it has.
  // It does not touch the index, so it needs no writer slot.
  static IndexUpdate Replacing(const std::filesystem::path& folder, const Runtime& runtime);

  IndexUpdate(IndexUpdate&&) noexcept;
  IndexUpdate& operator=(IndexUpdate&&) noexcept;
  ~IndexUpdate();

  void AddRows(std::span<const model::Row> rows);
  void RemoveRows(std::span<const model::Row> rows);
  void AddLogEntries(std::string_view wiki, std::span<const model::LogEntry> entries);
  // The same for entries that are all at hand, which spares a copy. Each wiki may come once.
  void AddWholeLog(std::span<const model::WikiLogEntries> wikis);

  // By wiki, the key of each row that repeats another's. It lists at most a million.
  using RepeatedKeys = std::map<std::string, std::vector<model::Key>>;
  // Ends the adding.
  RepeatedKeys Finish();

 private:
  friend class RevisionIndex;
  struct State;
  explicit IndexUpdate(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// A local cache of what the rules ask of the table and its patch log, which spares a run a scan of
// either. It holds no row positions. Any member may throw IndexDamaged. Only the writer may Save.
class RevisionIndex {
 public:
  // The snapshots of the table and of its companion that the index reflects.
  struct Position {
    std::optional<std::int64_t> rows;
    std::optional<std::int64_t> log;
    bool operator==(const Position&) const = default;
  };

  // Digests of the whole content, equal for indexes of equal rows or log entries.
  struct Fingerprint {
    std::uint64_t rows = 0;
    std::uint64_t log = 0;
    bool operator==(const Fingerprint&) const = default;
  };

  // Starts empty. The runtime must outlive the index.
  RevisionIndex(std::filesystem::path folder, const Runtime& runtime);
  ~RevisionIndex();

  // Takes on what was last saved in the folder. Returns false if nothing was.
  bool Load();
  // Other changes last only as long as this object. A crash leaves the old state or the new one.
  void Save(const Position& position);
  // As loaded or saved.
  const Position& position() const;

  // For one thread, and only until the index changes.
  std::unique_ptr<model::WikiPast> PastOf(std::string_view wiki) const;

  // Both show all of a wiki's revisions: in order of id, and a page at a time. A very long page
  // comes in several parts.
  void VisitRevisions(
      std::string_view wiki,
      const std::function<void(std::int64_t id, const model::StoredRow&)>& visit) const;
  void VisitPages(std::string_view wiki,
                  const std::function<void(std::span<model::Revision>)>& visit) const;

  IndexUpdate NewUpdate() const;
  void Apply(IndexUpdate& update);
  // The index holds each key once. If another engine has repeated one, it cannot tell whether a
  // removed row was the key's last. The mark lasts until ForgetRows.
  void MarkRepeatedKeys();
  bool has_repeated_keys() const;
  void ForgetRows();
  void ForgetLog();

  // Reads everything.
  Fingerprint TakeFingerprint() const;

 private:
  std::filesystem::path folder_;
  const Runtime& runtime_;
  std::unique_ptr<struct IndexContents> contents_;
};

}  // namespace mwhist::store
