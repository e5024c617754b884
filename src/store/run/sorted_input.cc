#include "store/run/sorted_input.h"

#include <utility>

namespace mwhist::store {

void SortedInput::Add(const model::Claim& claim, std::string_view encoded) {
  const model::Sketch& row = claim.sketch;
  sorter_.Add({.is_of_page = true,
               .subject = row.page_id.value_or(row.key.low),
               .is_claim = true,
               .position = {row.time, row.key.low},
               .is_recovered = claim.origin.recovered},
              encoded);
}

void SortedInput::Add(const model::Fact& fact, std::string_view encoded) {
  sorter_.Add({.is_of_page = !fact.subject.is_revision(), .subject = fact.subject.low}, encoded);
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
    order.is_claim ? add(model::Claim::Decode(in)) : add(model::Fact::Decode(in));
  }
  return bytes;
}

void SortedInput::ApplyTo(Edit& edit, std::string_view wiki) {
  edit.ApplyRevisionFacts(wiki, [&] {
    WikiBatch batch;
    Take(false, batch);
    return batch;
  });
  while (sorter_.Peek() != nullptr) {
    WikiBatch batch;
    const WikiSource source = {wiki, Take(true, batch), [&] { return std::move(batch); }};
    edit.Apply({&source, 1});
  }
}

}  // namespace mwhist::store
