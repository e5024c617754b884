mwhist_layer(load mwhist_query mwhist_sources)
