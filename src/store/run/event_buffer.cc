#include "store/run/event_buffer.h"

#include <algorithm>
#include <ranges>

#include "store/run/sorted_input.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
// Packed, the input takes about a third of what applying it does.
constexpr std::int64_t kHeldSharesInStep = 3;

enum RecordType : std::uint8_t { kCandidate, kLogEntry };

// Calls `visit(candidate or log entry, its bytes)` for each record.
void ForEachRecord(std::string_view chunk, auto visit) {
  for (model::Decoder in(chunk); !in.rest().empty();) {
    const bool is_candidate = in.Unsigned() == kCandidate;
    const std::string_view rest = in.rest();
    const auto show = [&](const auto& statement) {
      visit(statement, rest.substr(0, rest.size() - in.rest().size()));
    };
    is_candidate ? show(model::CandidateRow::Decode(in)) : show(model::LogEntry::Decode(in));
  }
}

}  // namespace

// Partitions of one wiki.
struct EventBuffer::WikiGroup {
  std::vector<const Partition*> partitions;
  std::int64_t step_bytes = 0;
};

EventBuffer::EventBuffer(const Runtime& runtime)
    : runtime_(runtime), shares_(runtime), shards_(static_cast<std::size_t>(runtime.threads)) {}

EventBuffer::Partition& EventBuffer::PartitionFor(int worker, Day day, std::string_view wiki) {
  auto& of_day = shards_.at(static_cast<std::size_t>(worker)).partitions[day];
  const auto found = of_day.find(wiki);
  return found != of_day.end() ? found->second : of_day[std::string(wiki)];
}

template <typename Statement>
void EventBuffer::Add(int worker, Partition& partition, const Statement& statement) {
  WorkerShard& shard = shards_[static_cast<std::size_t>(worker)];
  model::Encoder out(
      shard.record.assign(1, std::same_as<Statement, model::LogEntry> ? kLogEntry : kCandidate));
  statement.Encode(out);
  std::vector<std::string>& chunks = partition.chunks_;
  if (chunks.empty() || chunks.back().size() + shard.record.size() > chunks.back().capacity()) {
    const std::size_t doubled = chunks.empty() ? 0 : 2 * chunks.back().capacity();
    chunks.emplace_back().reserve(std::max(shard.record.size(), std::min(doubled, kChunkBytes)));
    shard.bytes_held += static_cast<std::int64_t>(chunks.back().capacity());
  }
  chunks.back() += shard.record;
  ++(std::same_as<Statement, model::LogEntry> ? partition.entries_ : partition.candidates_);
  partition.step_bytes_ += StepBytes(statement) + std::ssize(shard.record);
  if (shard.bytes_held > shares_.step / kHeldSharesInStep / runtime_.threads) Spill(shard);
}

template void EventBuffer::Add(int, Partition&, const model::CandidateRow&);
template void EventBuffer::Add(int, Partition&, const model::LogEntry&);

void EventBuffer::Spill(WorkerShard& shard) {
  std::call_once(scratch_made_,
                 [&] { scratch_ = std::make_unique<ScratchFile>(runtime_.scratch_dir); });
  for (Partition& partition :
       shard.partitions | std::views::values | std::views::join | std::views::values) {
    for (const std::string& chunk : std::exchange(partition.chunks_, {})) {
      partition.spilled_.push_back({scratch_->Append(chunk), chunk.size()});
    }
  }
  shard.bytes_held = 0;
}

std::map<std::pair<Day, std::string_view>, EventBuffer::WikiGroup> EventBuffer::Groups(
    std::optional<Day> day) const {
  std::map<std::pair<Day, std::string_view>, WikiGroup> groups;
  for (const WorkerShard& shard : shards_) {
    for (const auto& [delivered, partitions] : shard.partitions) {
      if (day && delivered != day) continue;
      for (const auto& [wiki, partition] : partitions) {
        WikiGroup& group = groups[{delivered, wiki}];
        group.partitions.push_back(&partition);
        group.step_bytes += partition.step_bytes_;
      }
    }
  }
  return groups;
}

EventBuffer::Summary EventBuffer::Summarize(std::optional<Day> day) const {
  Summary summary;
  for (const auto& [key, group] : Groups(day)) {
    const auto [delivered, wiki] = key;
    summary.days_of_wiki.try_emplace(wiki, delivered, delivered).first->second.second = delivered;
    for (const Partition* partition : group.partitions) {
      summary.events += partition->events;
      summary.last_delivery =
          std::max(summary.last_delivery, std::optional(partition->last_delivery));
    }
  }
  return summary;
}

WikiBatch EventBuffer::Load(const WikiGroup& group) const {
  std::size_t candidates = 0;
  std::size_t entries = 0;
  for (const Partition* partition : group.partitions) {
    candidates += partition->candidates_;
    entries += partition->entries_;
  }
  WikiBatch batch;
  batch.candidates.reserve(candidates);
  batch.entries.reserve(entries);
  const auto read = [&](std::string_view chunk) {
    ForEachRecord(chunk, [&](const auto& statement, std::string_view) { batch.Add(statement); });
  };
  for (const Partition* partition : group.partitions) {
    for (const auto [offset, bytes] : partition->spilled_) {
      char* chunk = batch.text.Allocate(bytes);
      scratch_->Read(offset, {chunk, bytes});
      read({chunk, bytes});
    }
    std::ranges::for_each(partition->chunks_, read);
  }
  return batch;
}

void EventBuffer::ApplySorted(StagedRun& staged, std::string_view wiki,
                              const WikiGroup& group) const {
  SortedInput input(shares_);
  std::string chunk;
  for (const Partition* partition : group.partitions) {
    Assert(partition->chunks_.empty(), "input larger than a step has spilled");
    for (const auto [offset, bytes] : partition->spilled_) {
      chunk.resize(bytes);
      scratch_->Read(offset, chunk);
      ForEachRecord(chunk, [&](const auto& statement, std::string_view encoded) {
        input.Add(statement, encoded);
      });
    }
  }
  input.ApplyTo(staged, wiki);
}

void EventBuffer::ApplyTo(StagedRun& staged, std::optional<Day> day) {
  // Input that is not part of a step must not be held beside it.
  std::int64_t all_bytes = 0;
  for (const auto& [key, group] : Groups(std::nullopt)) all_bytes += group.step_bytes;
  if (all_bytes > shares_.step) {
    for (WorkerShard& shard : shards_) Spill(shard);
    ReleaseFreedMemory();
  }

  std::map<std::string_view, WikiGroup> step;
  std::int64_t step_bytes = 0;
  const auto apply = [&] {
    std::vector<WikiSource> sources;
    sources.reserve(step.size());
    for (const auto& [wiki, group] : step) {
      sources.push_back({wiki, group.step_bytes, [&] { return Load(group); }});
    }
    if (step_bytes > 0) staged.Apply(sources);
    step.clear();
    step_bytes = 0;
  };
  for (const auto& [key, group] : Groups(day)) {
    if (step_bytes + group.step_bytes > shares_.step) apply();
    if (group.step_bytes > shares_.step) {
      ApplySorted(staged, key.second, group);
      continue;
    }
    WikiGroup& of_wiki = step[key.second];
    of_wiki.partitions.append_range(group.partitions);
    of_wiki.step_bytes += group.step_bytes;
    step_bytes += group.step_bytes;
  }
  apply();
}

}  // namespace mwhist::store
