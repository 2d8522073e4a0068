"""A protoc plugin that writes the methods of the three clients, their errors and the API reference."""
