#include "store/run/sorted_input.h"

#include <utility>

namespace mwhist::store {

void SortedInput::Add(const model::CandidateRow& candidate, std::string_view encoded) {
  const model::RowSummary& row = candidate.summary;
  sorter_.Add({.is_of_page = true,
               .subject = row.page_id.value_or(row.key.low),
               .is_candidate = true,
               .position = {row.time, row.key.low},
               .is_recovered = candidate.origin.recovered},
              encoded);
}

void SortedInput::Add(const model::LogEntry& entry, std::string_view encoded) {
  // A reading can move its revision, so it goes with its page.
  if (entry.kind == model::LogEntryKind::kRevisionReading) {
    const std::int64_t page_id = model::RevisionReading::Of(entry).page_id.value_or(0);
    return sorter_.Add({.is_of_page = true, .subject = page_id}, encoded);
  }
  sorter_.Add({.is_of_page = !entry.subject.is_revision(), .subject = entry.subject.low}, encoded);
}

std::int64_t SortedInput::Take(bool of_pages, WikiBatch& batch) {
  // A page that is cut in two may have rows written twice, so a step ends early between pages.
  const std::int64_t enough = step_bytes_ / 4 * 3;
  std::int64_t bytes = 0;
  for (std::int64_t subject = 0; sorter_.Peek() != nullptr; sorter_.Pop()) {
    const auto& [order, encoded] = *sorter_.Peek();
    const bool is_same_subject = std::exchange(subject, order.subject) == order.subject;
    if (order.is_of_page != of_pages || bytes >= (is_same_subject ? step_bytes_ : enough)) break;
    const auto add = [&](const auto& statement) {
      batch.Add(statement);
      bytes += StepBytes(statement) + std::ssize(encoded);
    };
    model::Decoder in(batch.text.Keep(encoded));
    order.is_candidate ? add(model::CandidateRow::Decode(in)) : add(model::LogEntry::Decode(in));
  }
  return bytes;
}

void SortedInput::ApplyTo(StagedRun& staged, std::string_view wiki) {
  staged.ApplyRevisionEntries(wiki, [&] {
    WikiBatch batch;
    Take(false, batch);
    return batch;
  });
  while (sorter_.Peek() != nullptr) {
    WikiBatch batch;
    const WikiSource source = {wiki, Take(true, batch), [&] { return std::move(batch); }};
    staged.Apply({&source, 1});
  }
}

}  // namespace mwhist::store
