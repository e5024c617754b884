#include "store/run/inbox.h"

#include <algorithm>
#include <ranges>

#include "store/run/sorted_input.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
// Packed, the input takes about a third of what applying it does.
constexpr std::int64_t kHeldSharesInStep = 3;

enum RecordType : std::uint8_t { kClaim, kFact };

// Calls `visit(claim or fact, its bytes)` for each record.
void ForEachRecord(std::string_view chunk, auto visit) {
  for (model::Decoder in(chunk); !in.rest().empty();) {
    const bool is_claim = in.Unsigned() == kClaim;
    const std::string_view rest = in.rest();
    const auto show = [&](const auto& statement) {
      visit(statement, rest.substr(0, rest.size() - in.rest().size()));
    };
    is_claim ? show(model::Claim::Decode(in)) : show(model::Fact::Decode(in));
  }
}

}  // namespace

// Trays of one wiki.
struct Inbox::Bundle {
  std::vector<const Tray*> trays;
  std::int64_t step_bytes = 0;
};

Inbox::Inbox(const Runtime& runtime)
    : runtime_(runtime), shares_(runtime), desks_(static_cast<std::size_t>(runtime.threads)) {}

Inbox::Tray& Inbox::TrayFor(int worker, Day day, std::string_view wiki) {
  auto& of_day = desks_.at(static_cast<std::size_t>(worker)).trays[day];
  const auto found = of_day.find(wiki);
  return found != of_day.end() ? found->second : of_day[std::string(wiki)];
}

void Inbox::Add(int worker, Tray& tray, const model::Claim& claim) {
  Desk& desk = desks_[static_cast<std::size_t>(worker)];
  model::Encoder out(desk.record.assign(1, kClaim));
  claim.Encode(out);
  File(desk, tray, StepBytes(claim));
}

void Inbox::Add(int worker, Tray& tray, const model::Fact& fact) {
  Desk& desk = desks_[static_cast<std::size_t>(worker)];
  model::Encoder out(desk.record.assign(1, kFact));
  fact.Encode(out);
  File(desk, tray, StepBytes(fact));
}

void Inbox::File(Desk& desk, Tray& tray, std::int64_t step_bytes) {
  std::vector<std::string>& chunks = tray.chunks_;
  if (chunks.empty() || chunks.back().size() + desk.record.size() > chunks.back().capacity()) {
    const std::size_t doubled = chunks.empty() ? 0 : 2 * chunks.back().capacity();
    chunks.emplace_back().reserve(std::max(desk.record.size(), std::min(doubled, kChunkBytes)));
    desk.bytes_held += static_cast<std::int64_t>(chunks.back().capacity());
  }
  chunks.back() += desk.record;
  tray.step_bytes_ += step_bytes + std::ssize(desk.record);
  if (desk.bytes_held > shares_.step / kHeldSharesInStep / runtime_.threads) Spill(desk);
}

void Inbox::Spill(Desk& desk) {
  std::call_once(scratch_made_,
                 [&] { scratch_ = std::make_unique<ScratchFile>(runtime_.scratch_dir); });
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
        bundle.step_bytes += tray.step_bytes_;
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

WikiBatch Inbox::Load(const Bundle& bundle) const {
  WikiBatch batch;
  const auto read = [&](std::string_view chunk) {
    ForEachRecord(chunk, [&](const auto& statement, std::string_view) { batch.Add(statement); });
  };
  for (const Tray* tray : bundle.trays) {
    for (const auto [offset, bytes] : tray->spilled_) {
      char* chunk = batch.text.Allocate(bytes);
      scratch_->Read(offset, {chunk, bytes});
      read({chunk, bytes});
    }
    std::ranges::for_each(tray->chunks_, read);
  }
  return batch;
}

void Inbox::ApplySorted(Edit& edit, std::string_view wiki, const Bundle& bundle) const {
  SortedInput input(shares_);
  std::string chunk;
  for (const Tray* tray : bundle.trays) {
    Assert(tray->chunks_.empty(), "input larger than a step has spilled");
    for (const auto [offset, bytes] : tray->spilled_) {
      chunk.resize(bytes);
      scratch_->Read(offset, chunk);
      ForEachRecord(chunk, [&](const auto& statement, std::string_view encoded) {
        input.Add(statement, encoded);
      });
    }
  }
  input.ApplyTo(edit, wiki);
}

void Inbox::ApplyTo(Edit& edit, std::optional<Day> day) {
  // Input that is not part of a step must not be held beside it.
  std::int64_t all_bytes = 0;
  for (const auto& [key, bundle] : Bundles(std::nullopt)) all_bytes += bundle.step_bytes;
  if (all_bytes > shares_.step) {
    for (Desk& desk : desks_) Spill(desk);
    ReleaseFreedMemory();
  }

  std::map<std::string_view, Bundle> step;
  std::int64_t step_bytes = 0;
  const auto apply = [&] {
    std::vector<WikiSource> sources;
    sources.reserve(step.size());
    for (const auto& [wiki, bundle] : step) {
      sources.push_back({wiki, bundle.step_bytes, [&] { return Load(bundle); }});
    }
    if (step_bytes > 0) edit.Apply(sources);
    step.clear();
    step_bytes = 0;
  };
  for (const auto& [key, bundle] : Bundles(day)) {
    if (step_bytes + bundle.step_bytes > shares_.step) apply();
    if (bundle.step_bytes > shares_.step) {
      ApplySorted(edit, key.second, bundle);
      continue;
    }
    Bundle& of_wiki = step[key.second];
    of_wiki.trays.append_range(bundle.trays);
    of_wiki.step_bytes += bundle.step_bytes;
    step_bytes += bundle.step_bytes;
  }
  apply();
}

}  // namespace mwhist::store
