name: Tom books a full service
steps:
  - include: _tom.yaml
  - click: Workshop
  - fill: { label: Bike, value: Dawes Galaxy }
  - select: { label: Service, value: Full service }
  - fill: { label: Drop-off day, value: 2031-06-09 }
  - click: Book repair
  - expect: { text: [Your repair is booked, Dawes Galaxy] }
---
name: Priya cancels a service
steps:
  - include: _priya.yaml
  - click: Workshop
  - click: { text: Cancel, within: { role: row, name: Ribble CGR } }
  - expect: Booking cancelled
