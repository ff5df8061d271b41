# Written by a model from this graph's schema, with prompts/vocabulary.md.
version: 1
labels:
  Category:
    nouns: [category, product category, product group, product type, type of product, kind of product, product line,
      department, product family]
    show: [categoryName]
  Product:
    nouns: [product, item, goods, sku, article, merchandise, stock item, stuff]
    show: [productName]
  Supplier:
    nouns: [supplier, vendor, provider, producer, manufacturer, wholesaler, distributor, maker, supplier company]
    show: [companyName]
    person: true
  Order:
    nouns: [order, purchase, sales order, transaction, shipment, delivery, customer order, consignment]
    show: [orderID, orderDate]
    date: orderDate
  Customer:
    nouns: [customer, client, buyer, account, purchaser, shopper, patron, customer company]
    show: [companyName]
    person: true
properties:
  Category.categoryID:
    nouns: [category id, id, category code, category number]
    asks: What is the id of {Category}?
  Category.categoryName:
    nouns: [name, category name]
    verbs: [call, name]
    asks: What is the name of {Category}?
  Category.description:
    nouns: [description, category description, summary, blurb]
    verbs: [describe, be about]
    asks: What is the description of {Category}?
  Product.discontinued:
    nouns: [discontinued status, discontinued flag]
    asks: Is {Product} discontinued?
  Product.productID:
    nouns: [product id, id, product code, product number, item number, item code]
    asks: What is the product id of {Product}?
  Product.productName:
    nouns: [name, product name, item name]
    verbs: [call, name]
    asks: What is the name of {Product}?
  Product.quantityPerUnit:
    nouns: [quantity per unit, pack size, package size, packaging, unit size, case size, pack]
    verbs: [come in, package, pack]
    asks: What pack size does {Product} come in?
  Product.reorderLevel:
    nouns: [reorder level, reorder point, reorder threshold, restock level, restock threshold, minimum stock level,
      par level]
    verbs: [reorder at, restock at]
    units: {unit: 1}
    total: avg
    asks: What is the reorder level of {Product}?
  Product.unitPrice:
    nouns: [price, unit price, list price, cost, price per unit, current price, price tag, catalogue price]
    verbs: [cost, sell for, go for, price, price at, retail for]
    more: [expensive, pricey, costly, dear, high priced]
    less: [cheap, inexpensive, affordable, low priced]
    units: {$: 1, dollar: 1, usd: 1, buck: 1}
    total: avg
    asks: How much does {Product} cost?
  Product.unitsInStock:
    nouns: [stock, unit in stock, stock level, inventory, inventory level, stock on hand, unit on hand, quantity
        in stock, quantity on hand, stock count, unit left]
    verbs: [have left, have in stock, be in stock, have on hand, be left, remain]
    more: [well stocked, plentiful]
    less: [scarce]
    units: {unit: 1, piece: 1}
    total: sum
    asks: How many units of {Product} are in stock?
  Product.unitsOnOrder:
    nouns: [unit on order, quantity on order, incoming stock, incoming unit, stock on order, inbound stock]
    verbs: [be on order, have on order, have coming in]
    units: {unit: 1, piece: 1}
    total: sum
    asks: How many units of {Product} are on order?
  Supplier.city:
    nouns: [city, town, location, supplier city, where]
    verbs: [base in, locate in, be in, be from, headquarter in]
    asks: Which city is {Supplier} based in?
  Supplier.companyName:
    nouns: [name, company name, supplier name, company, business name, vendor name]
    verbs: [call, name]
    asks: What is the company name of {Supplier}?
  Supplier.contactName:
    nouns: [contact, contact name, contact person, point of contact, rep, representative]
    verbs: [contact, talk to, speak to]
    asks: Who is the contact at {Supplier}?
  Supplier.country:
    nouns: [country, nation, supplier country, home country, country of origin]
    verbs: [base in, locate in, be from, come from, be in]
    asks: Which country is {Supplier} in?
  Supplier.supplierID:
    nouns: [supplier id, id, vendor id, supplier number, supplier code]
    asks: What is the supplier id of {Supplier}?
  Order.freight:
    nouns: [freight, freight cost, freight charge, shipping, shipping cost, shipping fee, shipping charge, delivery
        cost, delivery charge, delivery fee, postage, carriage]
    verbs: [cost to ship, cost to deliver, pay for shipping, spend on shipping, spend on freight, pay in freight]
    more: [expensive to ship, costly to ship]
    less: [cheap to ship]
    units: {$: 1, dollar: 1, usd: 1, buck: 1}
    total: sum
    asks: What was the freight on {Order}?
  Order.orderDate:
    nouns: [order date, date, purchase date, date ordered, date placed]
    verbs: [place, order, place on, order on, come in]
    more: [recent, new]
    less: [old, early]
    asks: When was {Order} placed?
  Order.orderID:
    nouns: [order id, order number, id, order no, order reference, reference]
    asks: What is the order number of {Order}?
  Order.requiredDate:
    nouns: [required date, due date, deadline, required by date, need by date, delivery deadline]
    verbs: [be due, due, require, require by, need by, be due by]
    asks: When is {Order} due?
  Order.shipCity:
    nouns: [ship city, shipping city, destination, destination city, delivery city, city, ship to city, town, where]
    verbs: [ship to, send to, deliver to, go to, head to]
    asks: Which city was {Order} shipped to?
  Order.shipCountry:
    nouns: [ship country, shipping country, destination country, delivery country, country, ship to country]
    verbs: [ship to, send to, deliver to, go to, export to]
    asks: Which country was {Order} shipped to?
  Order.shippedDate:
    nouns: [shipped date, ship date, shipping date, shipment date, dispatch date, date shipped]
    verbs: [ship, dispatch, send, send out, go out, ship out, ship on]
    asks: When did {Order} ship?
  Customer.city:
    nouns: [city, town, location, customer city, where]
    verbs: [base in, locate in, be in, be from, live in, headquarter in]
    asks: Which city is {Customer} based in?
  Customer.companyName:
    nouns: [name, company name, customer name, company, business name, client name]
    verbs: [call, name]
    asks: What is the company name of {Customer}?
  Customer.contactName:
    nouns: [contact, contact name, contact person, point of contact, rep, representative]
    verbs: [contact, talk to, speak to]
    asks: Who is the contact at {Customer}?
  Customer.contactTitle:
    nouns: [contact title, title, job title, job, position, role, contact role]
    verbs: [work as]
    asks: What is the job title of the contact at {Customer}?
  Customer.country:
    nouns: [country, nation, customer country, home country, market]
    verbs: [base in, locate in, be from, come from, be in, live in]
    asks: Which country is {Customer} in?
  Customer.customerID:
    nouns: [customer id, id, customer number, customer code, client id, account number]
    asks: What is the customer id of {Customer}?
  ORDERS.discount:
    nouns: [discount, discount rate, discount percentage, markdown, price reduction, percent off]
    verbs: [discount, mark down, knock off]
    more: [heavily discounted, deep, steep]
    units: {'%': 0.01, percent: 0.01}
    total: avg
    asks: What discount was given on {Product} in {Order}?
  ORDERS.quantity:
    nouns: [quantity, qty, unit, unit sold, unit ordered, quantity sold, quantity ordered, volume, sales volume,
      order quantity]
    verbs: [sell, order, buy, move, shift]
    more: [best selling, top selling]
    less: [worst selling, slow selling, slow moving]
    units: {unit: 1, piece: 1}
    total: sum
    asks: How many units of {Product} were in {Order}?
  ORDERS.unitPrice:
    nouns: [sale price, selling price, price paid, price charged, line price, order price, unit price]
    verbs: [sell at, charge, buy at]
    units: {$: 1, dollar: 1, usd: 1}
    total: avg
    asks: What price was charged for {Product} in {Order}?
links:
  Product>PART_OF>Category:
    verbs: [be in, belong to, be part of, fall under, fall into, come under, be classified as, be categorized as,
      be listed under, be filed under, sit in]
    reverse: [include, contain, have, cover, hold]
    end: [type, kind, group, classification]
    end_rank: [big, large]
    reads: is in
    asks: ['Which category is {Product} in?', 'Which products are in {Category}?']
  Supplier>SUPPLIES>Product:
    verbs: [supply, provide, make, produce, manufacture, sell, offer, carry, deliver, distribute, stock, furnish]
    reverse: [come from, be from, be sourced from, source from]
    start: [source]
    end: [offering, product range]
    start_rank: [big, large]
    reads: supplies
    asks: ['What does {Supplier} supply?', 'Who supplies {Product}?']
  Order>ORDERS>Product:
    verbs: [contain, include, have, be for, order, list, cover, consist of, feature]
    reverse: [be in, appear in, appear on, be on, be part of, show up in, sell in, be ordered in]
    end: [content]
    nouns: [order line, line item, line, order item, order detail]
    end_rank: [popular, in demand]
    reads: contains
    asks: ['What is in {Order}?', 'Which orders include {Product}?']
  Customer>PURCHASED>Order:
    verbs: [place, make, purchase, put in, submit, order, have, raise, book, buy]
    reverse: [come from, be from, belong to, be for, go to, ship to]
    end: [order history, purchase history]
    start_rank: [active, frequent, loyal, regular, busy]
    reads: placed
    asks: ['Which orders has {Customer} placed?', 'Who placed {Order}?']
  Customer>PURCHASED>Order>ORDERS>Product:
    verbs: [buy, order, purchase, get, take, pick up, pay for, spend on, shop for, place an order for]
    reverse: [sell to, go to, ship to, be sold to]
    start: [buyer, purchaser]
    end: [purchase]
    end_rank: [popular, in demand]
  Customer>PURCHASED>Order>ORDERS>Product>PART_OF>Category:
    verbs: [buy, order, purchase, buy from, order from, shop in, spend on]
    reverse: [sell to, go to]
    start: [buyer, purchaser]
    end_rank: [popular]
  Customer>PURCHASED>Order>ORDERS>Product<SUPPLIES<Supplier:
    verbs: [buy from, order from, purchase from, source from, get from, do business with]
    reverse: [sell to, supply, supply to, serve]
    start: [buyer]
    end_rank: [popular]
  Supplier>SUPPLIES>Product>PART_OF>Category:
    verbs: [supply, provide, sell, offer, make, carry, deal in, cover]
    reverse: [come from, be sourced from]
    start: [source]
  Order>ORDERS>Product>PART_OF>Category:
    verbs: [contain, include, have, be for, cover]
    reverse: [appear in, be in, sell in]
    end_rank: [popular]
  Supplier>SUPPLIES>Product<ORDERS<Order:
    verbs: [supply, supply for, contribute to, appear in]
    reverse: [involve, include products from, contain products from]
measures:
  ORDERS.revenue:
    nouns: [revenue, sales, sales value, value, order value, order total, line total, spend, spending, turnover,
      net sales, sales amount, income, money, worth]
    verbs: [spend, earn, bring in, generate, pay, be worth, come to]
    more: [valuable, lucrative, big, large, high value, big spending]
    less: [small, low value]
    units: {$: 1, dollar: 1, usd: 1, buck: 1}
    total: sum
    formula: unitPrice * quantity * (1 - discount)
  ORDERS.grossValue:
    nouns: [gross sales, gross revenue, gross value, value before discount, revenue before discount, sales before
        discount]
    units: {$: 1, dollar: 1}
    total: sum
    formula: unitPrice * quantity
  ORDERS.discountAmount:
    nouns: [discount amount, discount value, saving, amount saved]
    verbs: [save]
    units: {$: 1, dollar: 1}
    total: sum
    formula: unitPrice * quantity * discount
  Product.stockValue:
    nouns: [stock value, inventory value, value of stock, value of inventory, stock worth]
    units: {$: 1, dollar: 1}
    total: sum
    formula: unitPrice * unitsInStock
  Order.timeToShip:
    nouns: [shipping time, time to ship, day to ship, lead time, processing time, fulfilment time, fulfillment time,
      turnaround, turnaround time]
    verbs: [take to ship, take to dispatch, take to fulfil, take, ship within]
    more: [slow, long]
    less: [fast, quick, speedy]
    units: {day: 1, week: 7}
    total: avg
    formula: days(orderDate, shippedDate)
  Order.daysLate:
    nouns: [delay, day late, lateness, day overdue]
    units: {day: 1, week: 7}
    total: avg
    formula: days(requiredDate, shippedDate)
filters:
  Product.active:
    when: discontinued == False
    words: [active, current, still sold, still sell, still offered, live]
  Product.outOfStock:
    when: unitsInStock == 0
    words: [out of stock, sold out, run out, stocked out, stockout]
  Product.inStock:
    when: unitsInStock > 0
    words: [in stock, on hand]
  Product.lowStock:
    when: unitsInStock <= reorderLevel
    words: [low stock, low on stock, low in stock, running low, need reordering, need restocking, need to be reordered,
      due for reorder]
  Product.belowReorderLevel:
    when: unitsInStock < reorderLevel
    words: [below reorder level, under reorder level, below reorder point, understocked]
  Product.onOrder:
    when: unitsOnOrder > 0
    words: [on order, being restocked, awaiting restock]
  Order.late:
    when: shippedDate > requiredDate
    words: [late, delayed, shipped late, behind schedule, miss the deadline]
  Order.onTime:
    when: shippedDate <= requiredDate
    words: [on time, on schedule, timely, punctual]
  Order.unshipped:
    when: shippedDate is None
    words: [unshipped, pending, outstanding, open, unfulfilled, not yet shipped, awaiting shipment, waiting to ship]
  Order.shipped:
    when: not (shippedDate is None)
    words: [already shipped, fulfilled, completed]
  ORDERS.discounted:
    when: discount > 0
    words: [discounted, at a discount, with a discount, marked down]
  ORDERS.fullPrice:
    when: discount == 0
    words: [full price, at full price, undiscounted]
values:
  Category.categoryName:
    Bakery: [baked goods, baked, bakery goods]
    Beverages: [beverage, drink]
    Condiments: [condiment, sauce, seasoning]
    Dairy: [dairy product, milk product]
    Grains: [grain, cereal]
    Produce: [fresh produce, fruit and vegetable, fruit and veg]
    Seafood: [fish, sea food]
    Sweets: [sweet, candy, confectionery, confection, dessert]
  Order.shipCountry:
    USA: [us, united states, united states of america, america, the states]
    UK: [united kingdom, britain, great britain]
    Germany: [deutschland]
    Brazil: [brasil]
    Ireland: [republic of ireland, eire]
  Order.shipCity:
    São Paulo: [sao paulo]
    Munich: [münchen, muenchen]
    Cologne: [köln, koln]
    Milan: [milano]
    Rome: [roma]
    Lyon: [lyons]
  Customer.country:
    USA: [us, united states, united states of america, america, the states]
    UK: [united kingdom, britain, great britain]
    Germany: [deutschland]
  Customer.contactTitle:
    Owner: [proprietor, business owner]
    Head Chef: [chef, executive chef, head cook]
    Purchasing Manager: [procurement manager, buying manager, head of purchasing]
    Store Manager: [shop manager, retail manager]
ignore: [northwind, northwind traders, database, data, dataset, data set, graph, system, catalogue, catalog, range,
  assortment, portfolio, lineup, our business, our company, on record, on file, on the books, ever, overall, altogether,
  so far, to date, of all time]
