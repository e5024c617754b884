#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/candidate_row.h"
#include "model/event.h"
#include "model/log_entry.h"
#include "model/rebuilt_row.h"

namespace mwhist::model {

// Groups that MediaWiki gives by itself, and that the monthly table therefore never lists.
inline const std::vector<std::string> kImplicitGroups = {"*", "user", "autoconfirmed", "temp"};

// What the rules need to know of one wiki.
struct WikiSettings {
  std::optional<Timestamp> baseline_end;
  std::span<const std::string> implicit_groups = kImplicitGroups;

  bool Covers(Timestamp time) const { return baseline_end && time < *baseline_end; }
};

// Receives what an event says. Text is valid only during the call.
class RowSink {
 public:
  virtual ~RowSink() = default;
  virtual void Add(const CandidateRow& candidate) = 0;
  virtual void Add(const LogEntry& entry) = 0;
  // Whether it surely holds that revision's own event, delivered no earlier than `time`. The row
  // that this event would recover could then neither beat that one nor outlive it.
  virtual bool HasOwnEvent(std::int64_t /*revision_id*/, Timestamp /*time*/) const { return false; }
};

// The stream's own wiki, but for a user changed from another wiki.
std::string_view WikiOf(const Event& event);

// Turns single events and readings into candidates and log entries, knowing nothing of any other.
// For one thread.
class Deriver {
 public:
  // Requires an event delivered after what the wiki's baseline covers.
  void Derive(const Event& event, const WikiSettings& wiki, RowSink& out);
  // The same for a reading: a row worked out from what the wiki showed at `read_at`.
  void Derive(const RebuiltRow& reading, Timestamp read_at, const WikiSettings& wiki, RowSink& out);

 private:
  class Work;

  // Reused from row to row.
  std::string actor_groups_;
  std::string user_groups_;
  std::string encoded_;
};

}  // namespace mwhist::model
