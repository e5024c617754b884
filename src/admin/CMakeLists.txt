mwhist_layer(admin mwhist_store yaml-cpp::yaml-cpp)
