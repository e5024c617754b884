#pragma once

#include <arrow/filesystem/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "base/error.h"

namespace mwhist::io {

// Paths are `bucket/key`. The endpoint, the region and credentials come from the usual AWS_*
// variables and files.
std::shared_ptr<arrow::fs::FileSystem> MakeS3();
// Why this thread's last request to S3 failed, which Arrow's status does not keep.
Cause TakeLastS3Failure();
// Ends the threads of the S3 library, which must not outlive `main`. No file may still be open.
void FinishS3();

// Paths are absolute. It can list, read, create, rename and delete files, and nothing else.
std::shared_ptr<arrow::fs::FileSystem> MakeWebHdfs(std::vector<std::string> name_nodes);

}  // namespace mwhist::io
