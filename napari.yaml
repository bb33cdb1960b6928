name: osteoline
