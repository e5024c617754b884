#include "jobs/inbox.h"

#include <algorithm>
#include <ranges>

namespace mwhist::jobs {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
constexpr std::int64_t kLeastBudget = std::int64_t{32} << 10;
// Planning and writing a step takes about twice its packed size again. Once anything has spilled,
// a step is also loaded beside what is still held, so both get less.
constexpr std::int64_t kBudgetsInLimit = 4;
constexpr std::int64_t kBudgetsInLimitOnceSpilled = 6;

std::int64_t Budget(const Runtime& runtime, std::int64_t budgets_in_limit) {
  return std::max(runtime.memory_limit / budgets_in_limit, kLeastBudget);
}

enum RecordType : std::uint8_t { kClaim, kFact };

}  // namespace

// One part of a wiki's day that is too large for a step. Tags and visibility come first, so that
// they wait for their revisions in the log; and then whole pages.
struct Inbox::Slice {
  std::int64_t index = 0;
  std::int64_t halves = 0;  // There are twice as many slices.

  bool Holds(const model::Claim& claim) const {
    return index == halves + Spread(claim.sketch.page_id.value_or(claim.sketch.key.low));
  }
  bool Holds(const model::Fact& fact) const {
    return index == (fact.subject.is_revision() ? 0 : halves) + Spread(fact.subject.low);
  }
  std::int64_t Spread(std::int64_t id) const {
    const std::uint64_t mixed = static_cast<std::uint64_t>(id) * 0x9E3779B97F4A7C15U;
    return static_cast<std::int64_t>(mixed >> 32) % halves;
  }
};

// Trays of one wiki.
struct Inbox::Bundle {
  std::vector<const Tray*> trays;
  std::int64_t bytes = 0;
};

Inbox::Inbox(const Runtime& runtime)
    : runtime_(runtime),
      budget_(Budget(runtime, kBudgetsInLimit)),
      desks_(static_cast<std::size_t>(runtime.threads)) {}

Inbox::Tray& Inbox::TrayFor(int worker, Day day, std::string_view wiki) {
  auto& of_day = desks_.at(static_cast<std::size_t>(worker)).trays[day];
  const auto found = of_day.find(wiki);
  return found != of_day.end() ? found->second : of_day[std::string(wiki)];
}

void Inbox::Add(int worker, Tray& tray, const model::Claim& claim) {
  Desk& desk = desks_[static_cast<std::size_t>(worker)];
  model::Encoder out(desk.record.assign(1, kClaim));
  claim.Encode(out);
  File(desk, tray);
}

void Inbox::Add(int worker, Tray& tray, const model::Fact& fact) {
  Desk& desk = desks_[static_cast<std::size_t>(worker)];
  model::Encoder out(desk.record.assign(1, kFact));
  fact.Encode(out);
  File(desk, tray);
}

void Inbox::File(Desk& desk, Tray& tray) {
  std::vector<std::string>& chunks = tray.chunks_;
  if (chunks.empty() || chunks.back().size() + desk.record.size() > chunks.back().capacity()) {
    const std::size_t doubled = chunks.empty() ? 0 : 2 * chunks.back().capacity();
    chunks.emplace_back().reserve(std::max(desk.record.size(), std::min(doubled, kChunkBytes)));
    desk.bytes_held += static_cast<std::int64_t>(chunks.back().capacity());
  }
  chunks.back() += desk.record;
  tray.bytes_ += std::ssize(desk.record);
  if (desk.bytes_held > budget_ / runtime_.threads) Spill(desk);
}

void Inbox::Spill(Desk& desk) {
  std::call_once(scratch_made_, [&] {
    scratch_ = std::make_unique<ScratchFile>(runtime_.scratch_dir);
    budget_ = Budget(runtime_, kBudgetsInLimitOnceSpilled);
  });
  for (Tray& tray : desk.trays | std::views::values | std::views::join | std::views::values) {
    for (const std::string& chunk : std::exchange(tray.chunks_, {})) {
      tray.spilled_.push_back({scratch_->Append(chunk), chunk.size()});
    }
  }
  desk.bytes_held = 0;
}

std::map<std::pair<Day, std::string_view>, Inbox::Bundle> Inbox::Bundles(
    std::optional<Day> day) const {
  std::map<std::pair<Day, std::string_view>, Bundle> bundles;
  for (const Desk& desk : desks_) {
    for (const auto& [delivered, trays] : desk.trays) {
      if (day && delivered != day) continue;
      for (const auto& [wiki, tray] : trays) {
        Bundle& bundle = bundles[{delivered, wiki}];
        bundle.trays.push_back(&tray);
        bundle.bytes += tray.bytes_;
      }
    }
  }
  return bundles;
}

Inbox::Summary Inbox::Summarize(std::optional<Day> day) const {
  Summary summary;
  for (const auto& [key, bundle] : Bundles(day)) {
    const auto [delivered, wiki] = key;
    summary.days_of_wiki.try_emplace(wiki, delivered, delivered).first->second.second = delivered;
    for (const Tray* tray : bundle.trays) {
      summary.events += tray->events;
      summary.last_delivery = std::max(summary.last_delivery, std::optional(tray->last_delivery));
    }
  }
  return summary;
}

store::WikiBatch Inbox::Load(const Bundle& bundle, const std::optional<Slice>& slice) const {
  store::WikiBatch batch;
  const auto take = [&]<typename T>(model::Decoder& in, std::vector<T>& into) {
    const std::string_view rest = in.rest();
    const T item = T::Decode(in);
    if (!slice) return into.push_back(item);
    if (!slice->Holds(item)) return;
    model::Decoder kept(batch.text.Keep(rest.substr(0, rest.size() - in.rest().size())));
    into.push_back(T::Decode(kept));
  };
  const auto read = [&](std::string_view chunk) {
    for (model::Decoder in(chunk); !in.rest().empty();) {
      if (in.Unsigned() == kClaim) {
        take(in, batch.claims);
      } else {
        take(in, batch.facts);
      }
    }
  };
  std::string passing;
  for (const Tray* tray : bundle.trays) {
    for (const auto [offset, bytes] : tray->spilled_) {
      if (slice) passing.resize(bytes);
      char* chunk = slice ? passing.data() : batch.text.Allocate(bytes);
      scratch_->Read(offset, {chunk, bytes});
      read({chunk, bytes});
    }
    std::ranges::for_each(tray->chunks_, read);
  }
  return batch;
}

void Inbox::ApplyTo(store::Edit& edit, std::optional<Day> day) const {
  std::map<std::string_view, Bundle> step;
  std::int64_t step_bytes = 0;
  const auto apply = [&](const std::optional<Slice>& slice) {
    std::vector<store::WikiSource> sources;
    sources.reserve(step.size());
    for (const auto& entry : step) {
      sources.push_back(
          {entry.first, entry.second.bytes, [&] { return Load(entry.second, slice); }});
    }
    if (step_bytes > 0) edit.Apply(sources);
  };
  for (const auto& [key, bundle] : Bundles(day)) {
    if (step_bytes + bundle.bytes > budget_) {
      apply(std::nullopt);
      step.clear();
      step_bytes = 0;
    }
    Bundle& of_wiki = step[key.second];
    of_wiki.trays.append_range(bundle.trays);
    of_wiki.bytes += bundle.bytes;
    step_bytes += bundle.bytes;
    if (step_bytes <= budget_) continue;
    const std::int64_t halves = 1 + (step_bytes / budget_);
    for (std::int64_t index = 0; index < 2 * halves; ++index) apply(Slice{index, halves});
    step.clear();
    step_bytes = 0;
  }
  apply(std::nullopt);
}

}  // namespace mwhist::jobs
