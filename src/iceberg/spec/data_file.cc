#include "iceberg/spec/data_file.h"

#include <algorithm>

namespace mwhist::iceberg {

const ColumnMetrics* DataFile::Metrics(int field_id) const {
  const auto found = std::ranges::lower_bound(metrics, field_id, {}, &ColumnMetrics::field_id);
  return found != metrics.end() && found->field_id == field_id ? &*found : nullptr;
}

}  // namespace mwhist::iceberg
