#pragma once

#include <memory>

#include "io/storage.h"

namespace mwhist::io {

// Local files, S3 and HDFS, each by its path's scheme.
std::shared_ptr<Storage> MakeAnyStorage();

}  // namespace mwhist::io
