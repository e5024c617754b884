mwhist_layer(analytics mwhist_query)
