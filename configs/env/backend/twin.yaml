name: twin
